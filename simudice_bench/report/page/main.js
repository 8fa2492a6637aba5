// Every change of the address draws the whole page again from it.

function scopeSentence({ leaderboard, dataset, size, scope }) {
  if (!dataset && !size) return leaderboard.scopeSentence;
  const what = scope.length > 1 ? `${scope.length} datasets of ${leaderboard.suite}` : scope[0].id;
  return `On ${what}, at ${sizesOf(scope).join(", ")} episodes.`;
}

function render() {
  const view = readSelection();
  const { leaderboard, metric, scope } = view;
  view.standings = new Standings(leaderboard, metric, scope);
  view.rows = view.standings.rows(view.methods);
  view.caption = [scopeSentence(view), ...leaderboard.caveats].join(" ");

  const focused = document.activeElement.id;
  byId("page").hidden = false;
  drawControls(view);
  const about = scope.length === 1 ? scope[0].description : leaderboard.question;
  fill(byId("scope"), withCode(`${scopeSentence(view)} ${about}`));
  byId("scope").classList.toggle("partial", leaderboard.partial);
  fill(byId("caveats"), leaderboard.caveats.join(" "));
  fill(byId("meaning"), [h("b", `${metric.label}. `), withCode(metric.meaning)]);
  drawAnswer(view);
  drawStandings(view);
  drawCharts(view);
  drawBreakdowns(view);
  drawDescriptions(view);
  if (focused) byId(focused)?.focus({ preventScroll: true });
  document.title = `${leaderboard.label}: simudice-bench leaderboard`;
  document.body.dataset.address = location.hash;
}

async function start() {
  await Promise.all(DATA.tracks.flatMap((track) => track.leaderboards.map(unpack)));
  for (const metric of DATA.tracks.flatMap((track) => track.metrics)) {
    metric.bounds = [metric.bounds[0] ?? -Infinity, metric.bounds[1] ?? Infinity];
  }
  let width = innerWidth;
  addEventListener("hashchange", render);
  addEventListener("pageshow", () => {
    if (document.body.dataset.address !== location.hash) render();
  });
  addEventListener("resize", () => {
    if (width === innerWidth) return;
    width = innerWidth;
    render();
  });
  addEventListener("keydown", closePicker);
  addEventListener("pointerdown", closePicker);
  render();
  byId("plain").remove();
}

if (DATA.tracks.length) start();
