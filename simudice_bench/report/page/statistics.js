// This repeats results/statistics.py, for any selection that a reader makes. Browser tests
// hold the two to the same numbers. A grid is one dataset's values, as [size][seed].

const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const known = (values) => values.filter((value) => !Number.isNaN(value));
const ascending = (values) => Float64Array.from(values).sort();
const clip = (value, low, high) => Math.min(high, Math.max(low, value));
const limits = (values) =>
  values.reduce(
    ([low, high], v) => (Number.isFinite(v) ? [Math.min(low, v), Math.max(high, v)] : [low, high]),
    [Infinity, -Infinity],
  );
const NO_INTERVAL = { low: NaN, high: NaN };
const ends = ({ mean, low, high }) => [mean, low, high];

function joined(rows) {
  const all = new Float64Array(sum(rows.map((row) => row.length)));
  let start = 0;
  for (const row of rows) {
    all.set(row, start);
    start += row.length;
  }
  return all;
}

// Student's quantile comes from Python's Chebyshev series in one over the degrees of freedom.
function quantile(inverseFreedom) {
  const angle = Math.acos(clip(2 * inverseFreedom - 1, -1, 1));
  return sum(DATA.quantile.map((weight, order) => weight * Math.cos(order * angle)));
}

// A stratum has a dataset's mean and its seeds' means, without NaN. A seed's sizes are nested, so
// they count as one sample. Every pair of methods comes through here, so it has plain loops.
function strataOf(grids) {
  const strata = grids.map((grid) => {
    const seeds = [];
    let [total, trials] = [0, 0];
    for (let seed = 0; seed < grid[0].length; seed++) {
      let [own, sizes] = [0, 0];
      for (const row of grid) {
        if (Number.isNaN(row[seed])) continue;
        own += row[seed];
        sizes += 1;
      }
      if (sizes) seeds.push(own / sizes);
      total += own;
      trials += sizes;
    }
    return { centre: total / trials, seeds };
  });
  return strata.filter(({ seeds }) => seeds.length);
}

function meanInterval(datasets) {
  const centre = mean(datasets.map((each) => each.centre));
  const strata = datasets.map((each) => each.seeds);
  if (!strata.length || strata.some((each) => each.length < 2))
    return { mean: centre, ...NO_INTERVAL };
  const variances = strata.map((values) => {
    const own = mean(values);
    return sum(values.map((value) => (value - own) ** 2)) / (values.length - 1) / values.length;
  });
  const total = sum(variances);
  const shares = variances.map((each, i) => (each / (total || 1)) ** 2 / (strata[i].length - 1));
  const margin = (quantile(sum(shares)) * Math.sqrt(total)) / strata.length;
  return { mean: centre, low: centre - margin, high: centre + margin };
}

const within = ({ mean, low, high }, lowest, highest) => ({
  mean,
  low: Math.max(low, lowest),
  high: Math.min(high, highest),
});

// A few seeds that all agree leave room for the share of other seeds that they could have missed.
function boundedInterval(grids, [lowest, highest]) {
  const strata = strataOf(grids);
  const { mean, low, high } = within(meanInterval(strata), lowest, highest);
  const seeds = sum(strata.map((stratum) => stratum.seeds.length));
  const agreeing = seeds < DATA.fewSeeds && high - low < 1e-9;
  if (!agreeing || !Number.isFinite(highest - lowest)) return { mean, low, high };
  const missed = 1 - (1 - DATA.confidence) ** (1 / seeds);
  return { mean, low: low - missed * (mean - lowest), high: high + missed * (highest - mean) };
}

function pairedInterval(firsts, seconds, [lowest, highest]) {
  const differences = firsts.map((grid, i) =>
    grid.map((row, size) => {
      const [difference, other] = [new Array(row.length), seconds[i][size]];
      for (let seed = 0; seed < row.length; seed++) difference[seed] = row[seed] - other[seed];
      return difference;
    }),
  );
  return within(meanInterval(strataOf(differences)), lowest - highest, highest - lowest);
}

function worstTenth(grids) {
  const ofSize = (row) => mean(ascending(row).slice(0, Math.ceil(row.length / 10)));
  return mean(grids.map((grid) => mean(grid.map(ofSize))));
}

function interquartileMean(grids) {
  const ordered = joined(grids.flat()).sort();
  const quarter = Math.floor(ordered.length / 4);
  return mean(ordered.slice(quarter, ordered.length - quarter));
}

// These metrics are not means over the seeds, and so have no interval here.
const SUMMARIES = { cvar: worstTenth, iqm: interquartileMean };
