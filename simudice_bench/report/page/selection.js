// The selection lives in the address alone, so Back, reload and a shared link all agree with the
// controls. Whatever the address names that this page lacks falls back to the default.

const address = () => new URLSearchParams(location.hash.slice(1));

function readSelection() {
  const asked = address();
  const pick = (items, key, nameOf) => items.find((item) => nameOf(item) === asked.get(key));
  const whole = pick(DATA.tracks, "track", (each) => each.name) ?? DATA.tracks[0];
  const boards = whole.suites.flatMap((suite) => suite.boards);
  const board = pick(boards, "suite", (each) => each.key) ?? boards[0];
  // The track's words, with the methods, datasets and trials of the board's suite.
  const track = { ...whole, ...whole.suites.find((suite) => suite.boards.includes(board)), boards };
  const dataset = pick(board.scope, "dataset", (part) => track.settings[part.setting].label);
  const allSizes = dataset ? [dataset] : board.scope;
  const size = pick(sizesOf(allSizes), "episodes", String);
  const metrics = track.metrics.filter((each) => track.offered.includes(each.name));
  const metric = pick(metrics, "metric", (each) => each.name) ?? metrics[0];
  const offered = board.methods.map((place) => track.methods[place]);
  const reference =
    pick(offered, "reference", (each) => each.name) ?? offered.find((m) => m.rival) ?? offered[0];
  const picked = offered.filter((each) => asked.getAll("show").includes(each.name));
  const methods = offered.filter((m) => !picked.length || picked.includes(m) || m === reference);
  const scope = size ? atSize(allSizes, size) : allSizes;
  const sort = asked.get("sort") ?? "rank";
  return {
    ...{ track, board, dataset, allSizes, size, scope, metrics, metric },
    ...{ offered, reference, picked, methods, sort },
  };
}

// A value of null or "" goes back to the default; a list repeats its key.
function addressWith(changes) {
  const next = address();
  for (const [key, value] of Object.entries(changes)) {
    next.delete(key);
    for (const each of [value].flat()) if (each) next.append(key, each);
  }
  return `#${next}`;
}

function choose(changes) {
  history.pushState(null, "", addressWith(changes));
  render();
}

function drawControls(view) {
  const { track, board } = view;
  const fill = (id, chosen, options, others = {}) => {
    const select = byId(id);
    select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
    select.value = chosen;
    select.onchange = () => choose({ ...others, [id]: select.value });
  };
  const label = (part) => track.settings[part.setting].label;
  const everything = (count, noun) => (count > 1 ? [["", `All ${count} ${noun}`]] : []);
  const datasets = [
    ...everything(board.scope.length, "datasets"),
    ...board.scope.map((p) => [label(p), label(p)]),
  ];
  const sizes = sizesOf(view.allSizes);
  const episodes = [...everything(sizes.length, "sizes"), ...sizes.map((n) => [n, count(n)])];
  fill(
    "suite",
    board.key,
    track.boards.map((b) => [b.key, b.label]),
    { dataset: null, episodes: null },
  );
  fill("dataset", view.dataset ? label(view.dataset) : datasets[0][0], datasets);
  fill("episodes", view.size ?? episodes[0][0], episodes);
  fill(
    "metric",
    view.metric.name,
    view.metrics.map((m) => [m.name, m.label]),
    { sort: null },
  );
  fill(
    "reference",
    view.reference.name,
    view.offered.map((m) => [m.name, m.name]),
  );
  drawPicker(view);

  const tab = (each) => {
    const changes = {
      track: each.name,
      suite: board.key,
      metric: null,
      reference: null,
      show: null,
      sort: null,
    };
    const current = each.name === track.name ? { "aria-current": "page" } : {};
    return h("a", { href: addressWith(changes), id: `track-${each.name}`, ...current }, each.title);
  };
  byId("tracks").replaceChildren(...(DATA.tracks.length > 1 ? DATA.tracks.map(tab) : []));
}

function drawPicker(view) {
  const { track, offered, methods, reference } = view;
  const show = (chosen) => choose({ show: chosen.map((method) => method.name) });
  const box = (method, place) => {
    const input = h("input", { type: "checkbox", id: `show-${place}` });
    input.checked = methods.includes(method);
    input.disabled = method === reference;
    input.onchange = () =>
      show(offered.filter((m) => (m === method ? input.checked : methods.includes(m))));
    return h("label", {}, input, swatch(method), method.name);
  };
  const shortcut = (id, text, chosen) => h("button", { id, onclick: () => show(chosen) }, text);
  byId("picker-noun").textContent = track.title;
  byId("picker-count").textContent =
    methods.length === offered.length
      ? `All ${offered.length}`
      : `${methods.length} of ${offered.length}`;
  const boxes = offered.map((method, place) => [method.name, box(method, place)]);
  byId("picker-list").replaceChildren(
    h(
      "p",
      {},
      shortcut("show-all", "Show all", []),
      shortcut("show-none", "Only the reference", [reference]),
    ),
    ...boxes.sort(([a], [b]) => a.localeCompare(b)).map(([, label]) => label),
  );
}
