// Every change of the address draws the whole page again from it.

function scopeSentence({ track, board, dataset, size, scope }) {
  if (!dataset && !size) return board.coverage;
  const what =
    scope.length > 1
      ? `${scope.length} datasets of ${board.suite}`
      : track.settings[scope[0].setting].id;
  return `On ${what}, at ${sizesOf(scope).join(", ")} episodes.`;
}

function render() {
  const view = readSelection();
  const { track, board, metric, scope } = view;
  view.measured = new Measured(track, metric, scope);
  view.rows = view.measured.rows(view.methods);
  view.scopeSentence = scopeSentence(view);
  view.caveats = board.caveats;

  const focused = document.activeElement.id;
  byId("page").hidden = false;
  drawControls(view);
  const about = scope.length === 1 ? track.settings[scope[0].setting].description : board.question;
  byId("scope").replaceChildren(...withCode(`${view.scopeSentence} ${about}`));
  byId("scope").classList.toggle("partial", board.partial);
  byId("caveats").textContent = view.caveats.join(" ");
  byId("meaning").replaceChildren(h("b", {}, `${metric.label}. `), ...withCode(metric.meaning));
  drawAnswer(view);
  drawStandings(view);
  drawCharts(view);
  drawBreakdowns(view);
  drawTraining(view);
  drawDescriptions(view);
  if (focused) byId(focused)?.focus({ preventScroll: true });
  document.title = `${board.label}: simudice-bench leaderboard`;
  document.body.dataset.address = location.hash;
}

function closePicker(event) {
  const picker = byId("picker");
  if (!picker.open) return;
  if (event.key === "Escape") picker.querySelector("summary").focus();
  if (event.key === "Escape" || (event.type === "pointerdown" && !picker.contains(event.target)))
    picker.open = false;
}

async function start() {
  await Promise.all(DATA.tracks.flatMap((track) => track.suites.map(unpack)));
  for (const metric of DATA.tracks.flatMap((track) => track.metrics)) {
    metric.bounds = [metric.bounds[0] ?? -Infinity, metric.bounds[1] ?? Infinity];
  }
  let width = innerWidth;
  addEventListener("hashchange", render);
  addEventListener("pageshow", () => document.body.dataset.address === location.hash || render());
  addEventListener("resize", () => width !== innerWidth && ((width = innerWidth), render()));
  addEventListener("keydown", closePicker);
  addEventListener("pointerdown", closePicker);
  render();
  byId("plain").remove();
}

if (DATA.tracks.length) start();
