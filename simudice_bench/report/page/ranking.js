// From the stored trials to the figures of one selection.
// A scope is a list of { setting, sizes }: the datasets, each with its numbers of episodes.

async function unpack(suite) {
  const jobs = Object.entries(suite.arrays).map(async ([name, { bytes, packed }]) => {
    const letters = atob(packed);
    const raw = new Uint8Array(letters.length);
    for (let i = 0; i < raw.length; i++) raw[i] = letters.charCodeAt(i);
    const stream = new Blob([raw]).stream().pipeThrough(new DecompressionStream("deflate"));
    const buffer = await new Response(stream).arrayBuffer();
    suite.arrays[name] = bytes === 8 ? new Float64Array(buffer) : new Float32Array(buffer);
  });
  await Promise.all(jobs);
  let start = 0;
  for (const method of suite.methods) {
    method.cells = new Map();
    for (const [setting, size, seeds] of suite.layouts[method.layout]) {
      method.cells.set(`${setting}/${size}`, { start, seeds });
      start += seeds;
    }
  }
}

// Each dataset has the seeds that all of its chosen sizes have.
function gridsOf(values, method, scope) {
  return scope.map(({ setting, sizes }) => {
    const cells = sizes.map((size) => method.cells.get(`${setting}/${size}`));
    const seeds = Math.min(...cells.map((cell) => cell.seeds));
    return cells.map(({ start }) => values.subarray(start, start + seeds));
  });
}

function atSize(scope, size) {
  const having = scope.filter(({ sizes }) => sizes.includes(size));
  return having.map((part) => ({ ...part, sizes: [size] }));
}

const sizesOf = (scope) => [...ascending([...new Set(scope.flatMap((part) => part.sizes))])];
const commonSizes = (scope) =>
  sizesOf(scope).filter((n) => atSize(scope, n).length === scope.length);

// Some methods on one scope, measured by one metric.
class Measured {
  constructor(track, metric, scope) {
    Object.assign(this, { track, metric, scope, kept: new Map() });
  }

  grids(method) {
    if (!this.kept.has(method)) {
      this.kept.set(method, gridsOf(this.track.arrays[this.metric.array], method, this.scope));
    }
    return this.kept.get(method);
  }

  mean(method) {
    return (SUMMARIES[this.metric.summary] ?? knownMean)(this.grids(method));
  }

  estimate(method) {
    if (this.metric.summary) return { mean: this.mean(method), ...NO_INTERVAL };
    return boundedInterval(this.grids(method), this.metric.bounds);
  }

  // `sign` is 1 if the first is significantly better, -1 if the second is, and otherwise 0.
  lead(first, second) {
    const [firsts, seconds] = [
      [first, second],
      [second, first],
    ].map(([own, other]) =>
      this.grids(own).map((grid, i) => {
        const seeds = this.grids(other)[i][0].length;
        return seeds < grid[0].length ? grid.map((row) => row.subarray(0, seeds)) : grid;
      }),
    );
    const summary = SUMMARIES[this.metric.summary];
    const lead = summary
      ? { mean: summary(firsts) - summary(seconds), ...NO_INTERVAL }
      : pairedInterval(firsts, seconds, this.metric.bounds);
    const sign = this.metric.sign * ((lead.low > DATA.noise) - (lead.high < -DATA.noise));
    return { ...lead, sign, seeds: Math.min(this.seeds(first), this.seeds(second)) };
  }

  seeds(method) {
    return Math.min(...this.grids(method).map((grid) => grid[0].length));
  }

  // Best first. A method that has no value of the metric comes last, without a rank.
  rows(methods) {
    const rows = methods.map((method) => ({ method, ...this.estimate(method), leads: new Map() }));
    rows.forEach((row, place) => {
      for (const other of rows.slice(0, place)) {
        const lead = this.lead(row.method, other.method);
        const opposite = { mean: -lead.mean, low: -lead.high, high: -lead.low, sign: -lead.sign };
        row.leads.set(other.method, lead);
        other.leads.set(row.method, { ...lead, ...opposite });
      }
    });
    const ranked = rows.filter((row) => !Number.isNaN(row.mean));
    for (const row of rows) {
      const count = (sign) => [...row.leads.values()].filter((lead) => lead.sign === sign).length;
      const ahead = ranked.filter(
        (other) => this.metric.sign * (other.mean - row.mean) > DATA.noise,
      );
      row.rank = ranked.includes(row) ? 1 + ahead.length : NaN;
      row.rankLow = Math.min(row.rank, 1 + count(-1));
      row.rankHigh = Math.max(row.rank, ranked.length - count(1));
      row.range =
        row.rankLow < row.rankHigh && !this.metric.summary
          ? `${row.rankLow} to ${row.rankHigh}`
          : "";
      row.seeds = this.seeds(row.method);
      row.failed = sum(joined(gridsOf(this.track.arrays.failed, row.method, this.scope).flat()));
    }
    const place = (row) => row.rank || rows.length + 1;
    return rows.sort((a, b) => place(a) - place(b) || (a.method.name < b.method.name ? -1 : 1));
  }

  // The share of trials that do better than each threshold, with equal weight for each dataset.
  profile(method, thresholds) {
    const datasets = this.grids(method)
      .map((grid) => known(joined(grid)))
      .filter((v) => v.length);
    const { sign } = this.metric;
    const beating = (values, threshold) =>
      values.reduce((n, value) => n + (sign * (value - threshold) > 0), 0);
    return thresholds.map((threshold) =>
      mean(datasets.map((values) => beating(values, threshold) / values.length)),
    );
  }
}
