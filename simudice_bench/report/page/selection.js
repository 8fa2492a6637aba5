// The selection lives in the address alone, so Back, reload and a shared link all agree with the
// controls. Whatever the address names that this page lacks falls back to the default.

const address = () => new URLSearchParams(location.hash.slice(1));

function readSelection() {
  const asked = address();
  const pick = (items, key, nameOf = (each) => each.name) =>
    items.find((item) => nameOf(item) === asked.get(key));
  const track = pick(DATA.tracks, "track") ?? DATA.tracks[0];
  const leaderboard =
    pick(track.leaderboards, "suite", (each) => each.key) ?? track.leaderboards[0];
  const dataset = pick(leaderboard.datasets, "dataset", (each) => each.label);
  const datasets = dataset ? [dataset] : leaderboard.datasets;
  const size = pick(sizesOf(datasets), "episodes", String);
  const metrics = track.metrics.filter((each) => each.array in leaderboard.arrays);
  const offered = leaderboard.methods;
  const usual = offered.find((each) => each.name === leaderboard.reference) ?? offered[0];
  const reference = pick(offered, "reference") ?? usual;
  const picked = offered.filter((each) => asked.getAll("show").includes(each.name));
  const methods = offered.filter((m) => !picked.length || picked.includes(m) || m === reference);
  const metric = pick(metrics, "metric") ?? metrics[0];
  const scope = size ? atSize(datasets, size) : datasets;
  return { track, leaderboard, dataset, size, scope, metrics, metric, reference, picked, methods };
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

// An option is [value, text]. A new choice makes the `further` changes to the address too.
function drawMenu(id, chosen, options, further = {}) {
  const menu = byId(id);
  menu.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  menu.value = chosen ?? options[0][0];
  menu.onchange = () => choose({ ...further, [id]: menu.value });
}

function drawControls(view) {
  const { track, leaderboard, dataset } = view;
  const orAll = (options, noun) =>
    options.length > 1 ? [["", `All ${options.length} ${noun}`], ...options] : options;
  const suites = track.leaderboards.map(({ key, label }) => [key, label]);
  const datasets = leaderboard.datasets.map(({ label }) => [label, label]);
  const sizes = sizesOf(dataset ? [dataset] : leaderboard.datasets).map((n) => [n, count(n)]);
  const metrics = view.metrics.map(({ name, label }) => [name, label]);
  const methods = leaderboard.methods.map(({ name }) => [name, name]);
  drawMenu("suite", leaderboard.key, suites, { dataset: null, episodes: null });
  drawMenu("dataset", dataset?.label, orAll(datasets, "datasets"));
  drawMenu("episodes", view.size, orAll(sizes, "sizes"));
  drawMenu("metric", view.metric.name, metrics, { sort: null });
  drawMenu("reference", view.reference.name, methods);
  drawPicker(view);

  const afresh = { suite: leaderboard.key, metric: null, reference: null, show: null, sort: null };
  const tab = ({ name }) => {
    const href = addressWith({ track: name, ...afresh });
    const current = name === track.name && { "aria-current": "page" };
    return h("a", { href, id: `track-${name}`, ...current }, capital(name));
  };
  fill(byId("tracks"), DATA.tracks.length > 1 && DATA.tracks.map(tab));
}

function drawPicker({ track, leaderboard, methods, reference }) {
  const offered = leaderboard.methods;
  const show = (chosen) => choose({ show: chosen.map((method) => method.name) });
  const box = (method) => {
    const input = h("input", { type: "checkbox", id: `show-${offered.indexOf(method)}` });
    input.checked = methods.includes(method);
    input.disabled = method === reference;
    input.onchange = () =>
      show(offered.filter((m) => (m === method ? input.checked : methods.includes(m))));
    return h("label", input, swatch(method), method.name);
  };
  const shortcuts = [
    h("button", { id: "show-all", onclick: () => show([]) }, "Show all"),
    h("button", { id: "show-none", onclick: () => show([reference]) }, "Only the reference"),
  ];
  const share = methods.length === offered.length ? "All" : `${methods.length} of`;
  const byName = offered.toSorted((a, b) => a.name.localeCompare(b.name));
  fill(byId("picker-noun"), capital(track.name));
  fill(byId("picker-count"), `${share} ${offered.length}`);
  fill(byId("picker-list"), [h("p", shortcuts), byName.map(box)]);
}

function closePicker(event) {
  const picker = byId("picker");
  if (!picker.open) return;
  if (event.key === "Escape") picker.querySelector("summary").focus();
  if (event.key === "Escape" || (event.type === "pointerdown" && !picker.contains(event.target)))
    picker.open = false;
}
