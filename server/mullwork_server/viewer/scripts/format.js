// Formatting counts, costs and durations.

export const count = (number) => (number ?? 0).toLocaleString("en-US");

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function dollars(usd) {
  if (usd === null || usd === undefined) return "";
  const digits = usd >= 0.1 || !usd ? { minimumFractionDigits: 2, maximumFractionDigits: 2 } : { maximumSignificantDigits: 2 };
  return "$" + usd.toLocaleString("en-US", digits);
}

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

export const tokensOf = (spend) => (spend.input_tokens ?? 0) + (spend.output_tokens ?? 0);

export const tokensInOut = (spend) =>
  `${spend.estimated ? "about " : ""}${count(spend.input_tokens)} in, ${count(spend.output_tokens)} out`;
