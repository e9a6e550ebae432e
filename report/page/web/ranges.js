// The ranges of predictions: a band behind each line, and a whisker on each bar or lone point.
/* exported paintRanges, RANGE_NOTE */

const RANGE_NOTE = "Each range is meant to hold four real runs in five.";

/** The runs of neighbouring points that have a `range`, each as {x, ends} in pixels. */
function rangedStretches(chart, set) {
  const stretches = [[]];
  chart.getDatasetMeta(set).data.forEach(({x}, at) => {
    const {range: ends} = chart.data.datasets[set].data[at];
    if (!ends || chart.config.type === "bar") stretches.push([]);
    if (!ends) return;
    stretches[stretches.length - 1]
      .push({x, ends: ends.map((end) => chart.scales.y.getPixelForValue(end))});
  });
  return stretches.filter(({length}) => length > 0);
}

function paintWhisker(ctx, {x, ends}) {
  Object.assign(ctx, {strokeStyle: "#43505e", lineWidth: 1.2});
  const caps = ends.map((y) => `M${x - 4},${y} h8`).join(" ");
  ctx.stroke(new Path2D(`M${x},${ends[0]} V${ends[1]} ${caps}`));
}

function paintBand(ctx, stretch, fillStyle) {
  const edge = (side) => stretch.map(({x, ends}) => `${x},${ends[side]}`);
  Object.assign(ctx, {fillStyle, globalAlpha: 0.16, globalCompositeOperation: "destination-over"});
  ctx.fill(new Path2D(`M${[...edge(0), ...edge(1).reverse()].join(" L")} Z`));
}

/** An overlay for a plot whose points may have a `range` of two values. */
function paintRanges(chart) {
  chart.data.datasets.forEach(({borderColor}, set) => {
    for (const stretch of chart.isDatasetVisible(set) ? rangedStretches(chart, set) : []) {
      chart.ctx.save();
      if (stretch.length === 1) paintWhisker(chart.ctx, stretch[0]);
      else paintBand(chart.ctx, stretch, borderColor);
      chart.ctx.restore();
    }
  });
}
