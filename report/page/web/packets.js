// What the packet engine saw: queues and pauses over time, by the tier that the ports send on.
/* exported packetsView */
/* global figureOfRun, PALETTE, html, plainTable, linearAxis, formatTime, formatBytes,
   formatCount */

/** One stepped line for each tier, from its list `key`, which has a value for each interval. */
function plotOverTime(figure, run, key, axis, format) {
  const {tiers, interval_s: interval} = run.packets;
  const datasets = Object.entries(tiers).map(([label, tier], index) => ({
    label,
    data: [...tier[key].map((y, at) => ({x: at * interval, y})),
      {x: run.time_s, y: tier[key].at(-1)}],
    borderColor: PALETTE[index % PALETTE.length],
    backgroundColor: PALETTE[index % PALETTE.length],
    borderWidth: 2,
    pointRadius: 0,
    stepped: true,
  }));
  figure.plot("line", {datasets}, {
    scales: {x: linearAxis("Time", formatTime, {max: run.time_s}), y: axis},
    hover: ({raw, dataset}) => `${dataset.label}: ${format(raw.y)} at ${formatTime(raw.x)}`,
  });
}

function packetTable({tiers}) {
  return plainTable(["Ports on", "Deepest queue", "Pauses", "Time paused", "Marks", "Trims",
    "Drops"],
  Object.entries(tiers).map(([name, tier]) => [name, formatBytes(tier.max_queue_bytes),
    formatCount(tier.pauses), formatTime(tier.paused_s),
    ...[tier.marks, tier.trims, tier.drops].map(formatCount)]));
}

/** With ticks at round numbers of KiB or MiB. */
function queueAxis(deepest) {
  const axis = linearAxis("Deepest queue", formatBytes, {suggestedMax: 4096});
  axis.ticks.stepSize = 2 ** Math.ceil(Math.log2(Math.max(deepest, 4096) / 6));
  return axis;
}

function packetsView(study) {
  const counts = html("div", {id: "packet-counts"});
  const queues = figureOfRun("queues", study, (run) => run.packets, (figure, packets, run) => {
    figure.describe("Queues over time", "The deepest output queue on each tier's links, in each " +
      `${formatTime(packets.interval_s)}. ${formatCount(packets.sent)} data packets were sent.`,
    [run]);
    plotOverTime(figure, run, "queue_bytes", queueAxis(packets.max_queue_bytes), formatBytes);
    counts.replaceChildren(packetTable(packets));
  });
  queues.append(counts);
  const ifPaused = ({packets}) => packets && packets.pauses > 0 && packets;
  return [queues, figureOfRun("pauses", study, ifPaused, (figure, packets, run) => {
    figure.describe("Pauses over time", "Ports that PFC or a lack of credits holds back, on " +
      `average over each ${formatTime(packets.interval_s)}.`, [run]);
    const ports = (count) => String(Number(count.toFixed(2)));
    plotOverTime(figure, run, "paused_ports", linearAxis("Ports paused", ports), ports);
  })];
}
