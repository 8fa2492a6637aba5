// Elements and numbers. Names go in as text nodes, so nothing that a user wrote is ever markup.

const byId = (id) => document.getElementById(id);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

const h = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const count = (number) => number.toLocaleString("en");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));

// As Python writes it: an exact half goes to the even digit, and zero has no minus sign.
function fixed(value, digits, signed = false) {
  const size = Math.abs(value);
  const long = size.toFixed(digits + 30);
  const down = /[02468]\.?50{29}$/.test(long);
  const text = down ? long.slice(0, -30).replace(/\.$/, "") : size.toFixed(digits);
  return (value < 0 && Number(text) ? "-" : signed ? "+" : "") + text;
}

function number(value, metric, digits = metric.digits, signed = false) {
  if (Number.isNaN(value)) return "n/a";
  return metric.percent ? `${fixed(100 * value, digits, signed)}%` : fixed(value, digits, signed);
}

function range({ low, high }, metric, ...how) {
  return Number.isNaN(low)
    ? "n/a"
    : `${number(low, metric, ...how)} to ${number(high, metric, ...how)}`;
}

// A difference and its interval, with the digits that it takes to read them, as in ranking_tables.py.
function leadTexts(lead, metric) {
  if (Number.isNaN(lead.mean)) return ["n/a", "n/a"];
  const sizes = known([lead.mean, lead.low, lead.high]).map(
    (v) => Math.abs(v) * (metric.percent ? 100 : 1),
  );
  const most = metric.digits + DATA.extraDigits;
  if (Math.max(...sizes) < 10 ** -most) return ["tie", ""];
  const deciding = lead.sign ? Math.min(...sizes) : Math.max(...sizes);
  const digits = clip(-Math.floor(Math.log10(deciding)), metric.digits, most);
  return [number(lead.mean, metric, digits, true), range(lead, metric, digits, true)];
}

// The sentence of Comparison.verdict.
function verdict(first, second, lead, metric) {
  const scale = metric.percent ? 100 : 1;
  const needed = -Math.floor(Math.log10(Math.abs(scale * lead.mean) || 1));
  const digits = Math.max(metric.digits, Math.min(6, needed));
  const signed = (value) => (value < 0 ? "-" : "+") + fixed(Math.abs(scale * value), digits);
  const difference = `${signed(lead.mean)} ${metric.unit}`;
  if (Number.isNaN(lead.mean)) return `${first} and ${second} cannot be compared by this metric.`;
  if (metric.summary) return `${first} minus ${second} is ${difference}.`;
  if (Number.isNaN(lead.low)) {
    const caution = "but one seed gives no interval, so run more before you conclude anything.";
    return `${first} minus ${second} is ${difference}, ${caution}`;
  }
  const evidence = `(95% interval ${signed(lead.low)} to ${signed(lead.high)}, ${lead.seeds} paired seeds).`;
  if (!lead.sign) {
    return `The data cannot separate ${first} from ${second}: the difference is ${difference} ${evidence}`;
  }
  return `${first} is ${lead.sign > 0 ? "better" : "worse"} than ${second} by ${difference.slice(1)} ${evidence}`;
}
