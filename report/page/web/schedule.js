// The selected run's schedule, step by step, with the bytes on its links.
/* exported scheduleView */
/* global Figure, GREY, html, svg, svgText, tip, picker, range, loadColour, loadLegend, counted,
   formatBytes, formatCount, formatTime, HARM_STYLES, deadMark, algorithmText */

const SCHEDULE_WIDTH = 620;
const SCHEDULE_HEIGHT = 380;

function arrowHead([x, y], [fromX, fromY], fill) {
  const angle = Math.atan2(y - fromY, x - fromX) * 180 / Math.PI;
  return svg("path", {d: "M0,0 L-7,3 L-7,-3 Z", fill,
    transform: `translate(${x},${y}) rotate(${angle})`});
}

/** Ranks round a circle. Each message is coloured by the busiest link on its path. */
function ringShapes(schedule, stage, scale) {
  const onCircle = (turn, radius) => {
    const angle = 2 * Math.PI * turn / schedule.ranks;
    return [SCHEDULE_WIDTH / 2 + radius * Math.sin(angle),
      SCHEDULE_HEIGHT / 2 - radius * Math.cos(angle)];
  };
  const messages = stage.messages.map(([from, to, bytes, linkTime]) => {
    const ahead = (to - from + schedule.ranks) % schedule.ranks;
    const way = ahead <= schedule.ranks / 2 ? ahead : ahead - schedule.ranks;
    const depth = (way > 0 ? 132 : 116) * (1 - 2 * Math.abs(way) / schedule.ranks) ** 2;
    const [start, bend, end] =
      [onCircle(from, 156), onCircle(from + way / 2, depth), onCircle(to, 156)];
    const colour = loadColour(linkTime / stage.busiestTime);
    return svg("g", {},
      tip(`${formatBytes(scale * bytes)} from rank ${from} to ${to}; ` +
        `its busiest link needs ${formatTime(scale * linkTime)}`),
      svg("path", {d: `M${start} Q${bend} ${end}`, fill: "none", stroke: colour,
        "stroke-width": stage.messages.length > 64 ? 0.8 : 1.4}),
      arrowHead(end, bend, colour));
  });
  const every = (most) => range(schedule.ranks)
    .filter((rank) => rank % Math.ceil(schedule.ranks / most) === 0);
  return [messages,
    every(128).map((rank) => {
      const [cx, cy] = onCircle(rank, 161);
      return svg("circle", {cx, cy, r: schedule.ranks > 32 ? 2.5 : 5, fill: "#0072b2"});
    }),
    every(16).map((rank) => svgText(...onCircle(rank, 179), String(rank), {"font-size": 11}))];
}

/** One plane through chip 0. Each chip's links run right, left, down and up. */
function planeShapes(schedule, plane, stage, scale) {
  const pitch = Math.min(70, SCHEDULE_WIDTH / (plane.columns + 1.5),
    SCHEDULE_HEIGHT / (plane.rows + 1.2));
  const thickness = Math.min(2.5, pitch / 12);
  const isDrawn = (column, row) =>
    column >= 0 && column < plane.columns && row >= 0 && row < plane.rows;
  const directions = [[1, 0], [-1, 0], [0, 1], [0, -1]];
  const deadLinks = new Set(schedule.deadLinks);
  const partners = new Set(stage.partnersOfFirst);
  return plane.chips.map(({gpu, dead, links}, index) => {
    const [column, row] = [index % plane.columns, Math.floor(index / plane.columns)];
    const x = SCHEDULE_WIDTH / 2 + (column - (plane.columns - 1) / 2) * pitch;
    const y = SCHEDULE_HEIGHT / 2 + (row - (plane.rows - 1) / 2) * pitch;
    const arrows = links.map((link, way) => {
      const [dx, dy] = directions[way];
      const bytes = stage.loads[stage.loadOfLink[link]];
      const colour = bytes > 0 ? loadColour(bytes / stage.maxLinkBytes) : "#e6eaef";
      const along = (part) =>
        [x + pitch * (dx * part - dy * 0.08), y + pitch * (dy * part + dx * 0.08)];
      const [start, end] = [along(0.2), along(isDrawn(column + dx, row + dy) ? 0.8 : 0.55)];
      const name = `gpu${gpu}/${way % 2 ? "-" : "+"}${plane.axes[way >> 1]}`;
      if (deadLinks.has(link)) {
        return svg("g", {}, tip(`${name}: down`),
          svg("path", {d: `M${start} L${end}`, ...HARM_STYLES.dead}));
      }
      return svg("g", {}, tip(`${name}: ${formatBytes(scale * bytes)}`),
        svg("path", {d: `M${start} L${end}`, stroke: colour, "stroke-width": thickness}),
        bytes > 0 && pitch > 26 && arrowHead(end, start, colour));
    });
    if (dead) return [arrows, svg("g", {}, tip(`gpu${gpu}: down`), deadMark(x, y, pitch / 7))];
    const fill = gpu === 0 ? "#1c2733" : partners.has(gpu) ? "#0072b2" : GREY;
    return [arrows, svg("circle", {cx: x, cy: y, r: 0.15 * pitch, fill}, tip(`gpu${gpu}`))];
  });
}

/** Steps count from 0, as in `fabricsim schedule`. */
function stepText(schedule, stage, scale) {
  const [first, last] = [stage.firstStep, stage.firstStep + stage.steps - 1];
  const steps = first === last ? `Step ${formatCount(first)}` :
    `Each of steps ${formatCount(first)} to ${formatCount(last)}`;
  const messages = Number(stage.busiestMessages.toFixed(2));
  return `${steps}${stage.phase && ` (${stage.phase})`}: ` +
    `the busiest link, ${stage.busiestLink}, carries ${formatBytes(scale * stage.busiestBytes)} ` +
    `in ${messages} message${messages === 1 ? "" : "s"}, and the longest path has ` +
    `${counted(stage.maxHops, "link")}.`;
}

function scheduleNote(run, schedule) {
  const last = schedule.stages[schedule.stages.length - 1];
  return `The ${run.collective} of ${formatBytes(run.size_bytes)} on ` +
    `${counted(schedule.ranks, "rank")}, in ${counted(schedule.stepCount, "step")} ` +
    "counted from 0. " +
    (schedule.planes.length ? "A plane through chip 0, in black, which sends to those in blue." :
      schedule.sampled ? "Only a sample of the messages is drawn." : "") +
    (schedule.deadLinks.length ? " Dotted links are down." : "") +
    (last.firstStep + last.steps < schedule.stepCount ? " Later steps are left out." : "");
}

class SchedulePlayer {
  constructor(study) {
    this.study = study;
    this.figure = new Figure("schedule", study);
    this.slider = html("input", {type: "range", min: 0, "aria-label": "Step",
      oninput: () => this.show(this.slider.valueAsNumber)});
    this.buttons = [["Previous", -1], ["Next", 1]].map(([name, move]) =>
      html("button", {name, onclick: () => this.show(this.stage + move)}, name));
  }

  load(run) {
    const schedule = run && this.study.schedules[run.schedule];
    if (!this.figure.showIf(schedule)) return;
    // Runs that differ only in size share a schedule, whose bytes are in proportion to it.
    this.scale = schedule.size > 0 ? run.size_bytes / schedule.size : 1;
    this.figure.describe(`Step by step: ${algorithmText(run)}`, scheduleNote(run, schedule),
      [run]);
    if (schedule !== this.schedule) this.rewind(schedule);
    this.show(this.stage);
  }

  rewind(schedule) {
    this.schedule = schedule;
    this.stage = 0;
    this.plane = schedule.planes[0];
    this.slider.max = schedule.stages.length - 1;
    this.figure.controls.replaceChildren(this.buttons[0], this.slider, this.buttons[1]);
    if (schedule.planes.length > 1) {
      const names = schedule.planes.map((plane) => plane.axes.join(" by "));
      this.figure.controls.append(picker("Plane", names, 0, (choice) => {
        this.plane = schedule.planes[choice];
        this.show(this.stage);
      }));
    }
  }

  show(index) {
    const stage = this.schedule.stages[index];
    this.stage = this.slider.value = index;
    this.buttons[0].disabled = index === 0;
    this.buttons[1].disabled = index === this.schedule.stages.length - 1;
    this.figure.caption.textContent = stepText(this.schedule, stage, this.scale);
    const [meaning, most] = this.plane ?
      ["on each link in one step", formatBytes(this.scale * stage.maxLinkBytes)] :
      ["that the busiest link on each path needs for one step",
        formatTime(this.scale * stage.busiestTime)];
    this.figure.draw(SCHEDULE_WIDTH, SCHEDULE_HEIGHT + 40,
      this.plane ? planeShapes(this.schedule, this.plane, stage, this.scale) :
        ringShapes(this.schedule, stage, this.scale),
      loadLegend(SCHEDULE_WIDTH / 2, SCHEDULE_HEIGHT + 6, meaning, "0", most));
  }
}

function scheduleView(study) {
  const player = new SchedulePlayer(study);
  const undrawn = html("p", {id: "undrawn", class: "card wide note"},
    "The steps of this run are not drawn. `fabricsim schedule` lists those of any collective.");
  study.watch(() => {
    const run = study.selected;
    player.load(run);
    undrawn.hidden = !(study.schedules.length && run && run.status === "ok") || "schedule" in run;
  });
  return [player.figure.element, undrawn];
}
