// This repeats results/standings.py, on the trials that the page holds.
// A scope is a list of datasets, each with some of its `sizes`.

async function unpack({ arrays, methods, datasets }) {
  const jobs = Object.entries(arrays).map(async ([name, { bytes, packed }]) => {
    const letters = atob(packed);
    const raw = new Uint8Array(letters.length);
    for (let i = 0; i < raw.length; i++) raw[i] = letters.charCodeAt(i);
    const stream = new Blob([raw]).stream().pipeThrough(new DecompressionStream("deflate"));
    const buffer = await new Response(stream).arrayBuffer();
    arrays[name] = bytes === 8 ? new Float64Array(buffer) : new Float32Array(buffer);
  });
  await Promise.all(jobs);
  const places = datasets.flatMap(({ id, sizes }) => sizes.map((size) => `${id}/${size}`));
  let start = 0;
  for (const method of methods) {
    method.cells = new Map();
    for (const [i, seeds] of method.seeds.entries()) {
      method.cells.set(places[i], { start, seeds });
      start += seeds;
    }
  }
}

// Each dataset has the seeds that all of its chosen sizes have.
function gridsOf(values, method, scope) {
  return scope.map(({ id, sizes }) => {
    const cells = sizes.map((size) => method.cells.get(`${id}/${size}`));
    const seeds = Math.min(...cells.map((cell) => cell.seeds));
    return cells.map(({ start }) => values.subarray(start, start + seeds));
  });
}

// This cuts each grid to the seeds that the other method has too.
const paired = (grids, others) =>
  grids.map((grid, i) => grid.map((row) => row.subarray(0, others[i][0].length)));
const fewestSeeds = (grids) => Math.min(...grids.map((grid) => grid[0].length));

function atSize(scope, size) {
  const having = scope.filter(({ sizes }) => sizes.includes(size));
  return having.map((dataset) => ({ ...dataset, sizes: [size] }));
}

const sizesOf = (scope) => [...ascending([...new Set(scope.flatMap((each) => each.sizes))])];
const commonSizes = (scope) =>
  sizesOf(scope).filter((n) => atSize(scope, n).length === scope.length);

class Standings {
  kept = new Map();

  constructor({ arrays }, metric, scope) {
    Object.assign(this, { arrays, metric, scope, summary: SUMMARIES[metric.name] });
  }

  grids(method) {
    if (!this.kept.has(method))
      this.kept.set(method, gridsOf(this.arrays[this.metric.array], method, this.scope));
    return this.kept.get(method);
  }

  estimate(method) {
    if (this.summary) return { mean: this.summary(this.grids(method)), ...NO_INTERVAL };
    return boundedInterval(this.grids(method), this.metric.bounds);
  }

  // `sign` is 1 if the first is significantly better, -1 if the second is, and otherwise 0.
  lead(first, second) {
    const firsts = paired(this.grids(first), this.grids(second));
    const seconds = paired(this.grids(second), firsts);
    const lead = this.summary
      ? { mean: this.summary(firsts) - this.summary(seconds), ...NO_INTERVAL }
      : pairedInterval(firsts, seconds, this.metric.bounds);
    const sign = this.metric.sign * ((lead.low > DATA.noise) - (lead.high < -DATA.noise));
    return { ...lead, sign, seeds: fewestSeeds(firsts) };
  }

  // The best come first. A method that has no value of the metric comes last, without a rank.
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
      const isAhead = (other) => this.metric.sign * (other.mean - row.mean) > DATA.noise;
      row.rank = ranked.includes(row) ? 1 + ranked.filter(isAhead).length : NaN;
      row.rankLow = Math.min(row.rank, 1 + count(-1));
      row.rankHigh = Math.max(row.rank, ranked.length - count(1));
      row.range =
        row.rankLow < row.rankHigh && !this.summary && `${row.rankLow} to ${row.rankHigh}`;
      row.seeds = fewestSeeds(this.grids(row.method));
      row.failed = sum(joined(gridsOf(this.arrays.failed, row.method, this.scope).flat()));
    }
    const place = (row) => row.rank || rows.length + 1;
    return rows.sort((a, b) => place(a) - place(b) || (a.method.name < b.method.name ? -1 : 1));
  }
}
