// Formats UTC timestamps in the browser's time zone, or as relative times.

const localFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const zonedFormat = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
});
const longFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const relativeFormat = new Intl.RelativeTimeFormat("en");
const SECONDS_PER_UNIT = { day: 86400, hour: 3600, minute: 60 };

function formatRelativeTime(time) {
  const seconds = (Date.now() - time) / 1000;
  const unit = Object.keys(SECONDS_PER_UNIT).find((name) => seconds >= SECONDS_PER_UNIT[name]);
  return unit ? relativeFormat.format(-Math.floor(seconds / SECONDS_PER_UNIT[unit]), unit) : "just now";
}

const FORMATTERS = { local: localFormat.format, zoned: zonedFormat.format, relative: formatRelativeTime };

function localizeTimes() {
  for (const element of document.querySelectorAll('time:not([data-style="utc"])')) {
    const time = new Date(element.dateTime);
    element.textContent = FORMATTERS[element.dataset.style](time);
    element.title = longFormat.format(time);
  }
}

document.addEventListener("htmx:afterSwap", localizeTimes);
setInterval(localizeTimes, 30_000);
localizeTimes();
