// Downloads a chart as an SVG or PNG figure, one journal column wide.

const WIDTH_MM = 89;
const WIDTH_PX = 420; // At WIDTH_MM, text of 12 px prints at 7 pt.
const PLOT_HEIGHT_PX = 300; // Excludes the legend.
const MEASURING_HEIGHT_PX = 2000;
const DOTS_PER_INCH = 600;
const PNG_HEADER_LENGTH = 33; // The signature and the IHDR chunk.
// A pHYs chunk of 23,622 pixels per metre (DOTS_PER_INCH): length, type, x, y, unit and CRC.
const PNG_RESOLUTION_CHUNK = "00000009 70485973 00005c46 00005c46 01 14944341"
  .match(/\w\w/g)
  .map((byte) => parseInt(byte, 16));

async function renderSvg({ data, layout }) {
  const printLayout = {
    ...layout,
    width: WIDTH_PX,
    paper_bgcolor: "#fff",
    plot_bgcolor: "#fff",
    font: { ...layout.font, family: "Arial, Helvetica, sans-serif", color: "#000" },
    legend: { ...layout.legend, maxheight: MEASURING_HEIGHT_PX },
  };
  for (const axis of ["xaxis", "yaxis"]) {
    printLayout[axis] = { ...layout[axis], showline: true, linecolor: "#000", ticks: "outside" };
  }
  const height = PLOT_HEIGHT_PX + (await measureLegendHeight(data, printLayout));
  const options = { format: "svg", imageDataOnly: true, width: WIDTH_PX, height };
  const markup = await Plotly.toImage({ data, layout: printLayout }, options);
  const svg = new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  svg.setAttribute("width", `${WIDTH_MM}mm`);
  svg.setAttribute("height", `${((WIDTH_MM * height) / WIDTH_PX).toFixed(2)}mm`);
  return { markup: new XMLSerializer().serializeToString(svg), aspectRatio: WIDTH_PX / height };
}

async function measureLegendHeight(data, layout) {
  const element = document.body.appendChild(document.createElement("div"));
  element.style.cssText = "position: fixed; visibility: hidden";
  const figure = structuredClone({ data, layout: { ...layout, height: MEASURING_HEIGHT_PX } });
  await Plotly.newPlot(element, { ...figure, config: { staticPlot: true } });
  const height = element.querySelector(".legend .bg")?.height.baseVal.value ?? 0;
  Plotly.purge(element);
  element.remove();
  return Math.ceil(height);
}

// Plotly's own PNG export loads a blob: URL, which the content security policy forbids.
async function rasterizeSvg({ markup, aspectRatio }) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(markup)}`;
  await image.decode();
  const width = Math.round((WIDTH_MM / 25.4) * DOTS_PER_INCH);
  const canvas = new OffscreenCanvas(width, Math.round(width / aspectRatio));
  const context = canvas.getContext("2d");
  context.fillStyle = "#fff";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  const png = await canvas.convertToBlob();
  return [png.slice(0, PNG_HEADER_LENGTH), new Uint8Array(PNG_RESOLUTION_CHUNK), png.slice(PNG_HEADER_LENGTH)];
}

function buildFileName(chart, format) {
  const subject = document.title.replace(/ · rmserver$/, "");
  const variant = chart.closest("[data-chart-variant]")?.dataset.chartVariant ?? "";
  const words = `${[...subject].slice(0, 50).join("")} ${variant} ${chart.id}`.match(/[\p{L}\p{M}\p{N}]+/gu);
  return `${words.join("-").toLowerCase()}.${format}`;
}

export async function downloadChart(chart, figure, format) {
  const svg = await renderSvg(figure);
  const file =
    format === "svg"
      ? new Blob([svg.markup], { type: "image/svg+xml" })
      : new Blob(await rasterizeSvg(svg), { type: "image/png" });
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(file),
    download: buildFileName(chart, format),
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
