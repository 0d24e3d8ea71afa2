// Draws each element that plots.py wrote. uPlot gets every axis as linear, with numbers of a usual size, because its
// own ticks fail at the 1e-20 that a disturbance may have.
"use strict";

const INK = "#4b5563",
  GRID = "#e8ebef",
  MARK = "#98a2b0",
  LIMIT = "#d1495b",
  FONT = "11px system-ui, sans-serif";
const HEIGHT = 250,
  NEAR = 6,
  SPARSE = 9; // px: of a plot, of the pointer to an event, and of samples that get dots
const PADDING = 16,
  LABEL = 16,
  TICKS = 22,
  SCALED_TICKS = 54; // px round a plot. The last is beside one that is to scale
const LEAST_SPAN = 2e-4; // of an axis, as a share of its values, so that ticks have few digits
const DEEPEST_ZOOM = 1e-9; // likewise

const events = [...document.querySelectorAll(".lane [data-time]")].map(mark => ({
  time: +mark.dataset.time,
  text: mark.title,
  color: getComputedStyle(mark).backgroundColor,
}));
const charts = [];
const tip = add(document.body, "div", "tip");

function add(parent, tag, className = "", textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), {className, textContent}));
}

function unpacked(text) {
  const bytes = Uint8Array.from(atob(text.slice(1)), letter => letter.charCodeAt(0));
  return new (text[0] === "4" ? Float32Array : Float64Array)(bytes.buffer);
}

function numberText(value, digits) {
  const rounded = +value.toPrecision(digits),
    size = Math.abs(rounded);
  return (size && (size < 1e-4 || size >= 1e9) ? rounded.toExponential() : `${rounded}`).replaceAll("-", "−");
}

const powerText = power => "10" + [...`${power}`].map(digit => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit] ?? "⁻").join("");
const quantityText = (value, unit, digits = 6) => `${numberText(value, digits)} ${unit}`.trim();

function extent(arrays, isKept = () => true) {
  let low = Infinity,
    high = -Infinity;
  arrays.forEach((values, which) =>
    values.forEach((value, at) => {
      if (Number.isFinite(value) && isKept(which, at)) [low, high] = [Math.min(low, value), Math.max(high, value)];
    }),
  );
  return low <= high ? [low, high] : null;
}

/** Turns an axis's values into the places that uPlot draws. */
class Scale {
  constructor(axis, arrays) {
    Object.assign(this, axis);
    const size = Math.max(...(axis.span ?? extent(arrays) ?? [0]).map(Math.abs), axis.least_span / 2);
    const isUsual = axis.tick_unit || axis.scale !== "linear" || !size || (size >= 0.01 && size < 1e5);
    const power = isUsual ? 0 : 3 * Math.floor(Math.log10(size) / 3);
    const [unit, step] = axis.tick_unit ?? [`${power ? powerText(power) : ""} ${axis.unit}`.trim(), 10 ** power];
    this.label = axis.name && axis.is_named ? `${axis.name} (${unit})` : unit;
    this.place = {
      linear: value => value / step,
      log: value => Math.log10(Math.max(value, 1e-300)),
      asinh: value => Math.asinh(value / axis.linear_within),
    }[axis.scale];
  }

  /** The places to show, round those of some values. */
  around(found) {
    if (this.levels) return [-0.5, this.levels.length - 0.5];
    const [low, high] = found ?? [0, 0],
      middle = (low + high) / 2;
    const least = this.scale === "linear" ? this.place(this.least_span) : 0;
    const half = Math.max(1.1 * (high - low), LEAST_SPAN * Math.abs(middle), least) / 2 || 1;
    return [middle - half, middle + half];
  }

  get fixed() {
    return this.span && this.span[1] > this.span[0] ? this.span.map(this.place) : null;
  }

  text(value, digits) {
    return this.levels?.[value] ?? quantityText(value, this.unit, digits);
  }

  /** Where the ticks go and what they say. */
  get ticks() {
    if (this.levels) {
      const areShort = this.levels.every(level => level.length <= 12),
        every = Math.ceil(this.levels.length / 8);
      return {
        splits: (u, _, low, high) => [...this.levels.keys()].filter(at => at % every === 0 && low <= at && at <= high),
        values: (u, places) => places.map(at => (areShort ? this.levels[at] : `${at}`)),
      };
    }
    if (this.scale === "linear") return {values: (u, places) => places.map(place => numberText(place, 12))};
    const value = place => (this.scale === "log" ? 10 ** place : this.linear_within * Math.sinh(place));
    return {
      splits: (u, _, low, high) => this.roundValues(value(low), value(high)).map(this.place),
      values: (u, places) => places.map(place => numberText(value(place), 9)),
    };
  }

  /** Powers of ten, or finer ticks where too few of those are in view. */
  roundValues(low, high) {
    const inView = value => low - 1e-9 * Math.abs(low) <= value && value <= high + 1e-9 * Math.abs(high);
    const top = Math.ceil(Math.log10(Math.max(-low, high)));
    let bottom = Math.floor(Math.log10(this.scale === "log" ? low : this.linear_within));
    if (this.scale === "asinh" && top - bottom > 2) bottom++; // or its ticks would overlap that of zero
    const every = Math.ceil((top - bottom + 1) / (this.scale === "log" ? 7 : 4));
    const powers = Array.from({length: Math.max(top - bottom + 1, 0)}, (_, at) => 10 ** (bottom + at)).filter(
      (_, at) => at % every === 0,
    );
    const signed = values =>
      (this.scale === "log" ? values : [0, ...values, ...values.map(value => -value)]).filter(inView);
    const step = 10 ** Math.floor(Math.log10((high - low) / 2)),
      wide = (high - low) / step > 8 ? 5 * step : step;
    const even = Array.from({length: 10}, (_, at) => (Math.ceil(low / wide) + at) * wide).filter(inView);
    return (
      [signed(powers), signed(powers.flatMap(power => [power, 2 * power, 5 * power]))].find(
        found => found.length > 2,
      ) ?? even
    );
  }
}

class Chart {
  constructor(element) {
    const plot = JSON.parse(element.dataset.plot),
      arrays = element.dataset.arrays.split(" ").map(unpacked);
    Object.assign(this, {element, plot, zoom: {}, pointed: []});
    this.series = plot.series.map(one => ({
      ...one,
      x: arrays[one.x],
      y: arrays[one.y],
      low: arrays[one.low],
      details: one.details.map(([name, unit, at]) => [name, unit, arrays[at]]),
    }));
    this.x = new Scale(
      plot.x,
      this.series.map(one => one.x),
    );
    this.y = new Scale(
      plot.y,
      this.series.flatMap(one => [one.y, one.low ?? []]),
    );
    for (const one of this.series) {
      one.across = Float64Array.from(one.x, this.x.place);
      [one.up, one.under] = [one.y, one.low ?? []].map(values => Float64Array.from(values, this.y.place));
    }
    this.isScattered = this.series.some(one => ["path", "dots", "crosses"].includes(one.style));
    this.data = [null, ...this.series.map(one => [one.across, one.up])];
    this.findView(element.clientWidth);
    this.u = new uPlot(this.options(), this.data, element);
    this.reset = add(element, "button", "", "Reset zoom");
    this.reset.hidden = true;
    this.reset.onclick = this.u.over.ondblclick = () => this.zoomTo({});
    this.u.over.addEventListener("mouseleave", () => tip.replaceChildren());
    new ResizeObserver(() => this.resize()).observe(element);
  }

  options() {
    const axis = (scale, keys) => ({
      stroke: INK,
      font: FONT,
      labelFont: FONT,
      label: scale.label,
      labelSize: LABEL,
      gap: 4,
      grid: {stroke: GRID, width: 1},
      ticks: {show: false},
      ...scale.ticks,
      ...keys,
    });
    const size = (u, texts) =>
      this.plot.is_to_scale
        ? SCALED_TICKS
        : Math.max(46, 10 + 7 * Math.max(0, ...(texts ?? []).map(text => text.length)));
    return {
      mode: 2,
      width: this.element.clientWidth,
      height: HEIGHT,
      padding: [PADDING, PADDING, 0, 0],
      legend: {show: false},
      scales: {x: {time: false, range: () => this.view.x}, y: {range: () => this.view.y}},
      axes: [axis(this.x, {size: TICKS, space: 70}), axis(this.y, {size, space: 32})],
      series: [
        {},
        ...this.series.map(one => ({
          stroke: one.color,
          width: {faint: 0.8, band: 0.8, bound: 0.7}[one.style] ?? 1.5,
          pxAlign: 0,
          points: {show: false},
          fill: {band: one.color, bound: `${one.color}14`}[one.style],
          paths: u => this.paths(u, one),
        })),
      ],
      cursor: {
        y: this.isScattered,
        drag: {x: true, y: true, uni: 25, dist: 4, setScale: false},
        bind: {dblclick: () => null},
        move: (u, left, top) => {
          this.pointed = left >= 0 ? this.pointsNear(u, left, top) : [];
          return [left, top];
        },
        dataIdx: (u, number) => this.pointed[number - 1],
        points: {size: () => 7, width: () => 0, fill: (u, number) => this.series[number - 1].color},
      },
      hooks: {draw: [u => this.drawMarks(u)], setCursor: [u => this.showValues(u)], setSelect: [u => this.select(u)]},
    };
  }

  /** Up, the view fits what is in it, unless that was zoomed too. */
  findView(width) {
    const all = this.series.map(one => one.across);
    const x = this.zoom.x ?? this.x.fixed ?? this.x.around(extent(all));
    const isSeen = (which, at) => {
      const across = all[which >> 1],
        reach = this.isScattered ? 0 : 1; // a line runs on to its next point
      return (across[at + reach] ?? across[at]) >= x[0] && (across[at - reach] ?? across[at]) <= x[1];
    };
    const seen = () =>
      this.y.around(
        extent(
          this.series.flatMap(one => [one.up, one.under]),
          isSeen,
        ),
      );
    let y = this.zoom.y ?? (this.zoom.x && this.y.scale !== "log" ? seen() : (this.y.fixed ?? seen()));
    if (!this.zoom.x && !this.zoom.y) {
      // a limit so far off that it would flatten the data is left out
      const near = this.plot.limits
        .map(this.y.place)
        .filter(at => Math.abs(at - (y[0] + y[1]) / 2) < 10 * (y[1] - y[0]));
      if (near.some(at => at < y[0] || at > y[1])) y = this.y.around(extent([y, near]));
    }
    this.view = {x, y};
    if (this.plot.is_to_scale) {
      const room = {x: width - PADDING - LABEL - SCALED_TICKS, y: HEIGHT - PADDING - LABEL - TICKS};
      const length = key => (this.view[key][1] - this.view[key][0]) / this[key].place(1);
      const metresPerPixel = Math.max(length("x") / room.x, length("y") / room.y);
      for (const key of "xy") {
        const middle = (this.view[key][0] + this.view[key][1]) / 2,
          half = this[key].place((metresPerPixel * room[key]) / 2);
        this.view[key] = [middle - half, middle + half];
      }
    }
  }

  update() {
    this.findView(this.u.width);
    this.u.setData(this.data);
    this.reset.hidden = !this.zoom.x && !this.zoom.y;
  }

  resize() {
    if (this.element.clientWidth && this.element.clientWidth !== this.u.width) {
      this.u.setSize({width: this.element.clientWidth, height: HEIGHT});
      this.update();
    }
  }

  select(u) {
    const {left, top, width, height} = u.select,
      zoom = {...this.zoom};
    const take = (key, from, to) => {
      const [low, high] = [from, to].map(at => u.posToVal(at, key));
      if (high - low > DEEPEST_ZOOM * Math.max(Math.abs(low), 1e-3)) zoom[key] = [low, high];
    };
    if (width < u.over.clientWidth - 1) take("x", left, left + width);
    if (height < u.over.clientHeight - 1) take("y", top + height, top);
    u.setSelect({width: 0, height: 0}, false);
    this.zoomTo(zoom);
  }

  zoomTo(zoom) {
    const isAlike = other => this.plot.is_of_run && other.plot.is_of_run && `${other.x.span}` === `${this.x.span}`;
    for (const other of charts.filter(other => other === this || isAlike(other))) {
      other.zoom = other === this ? zoom : {x: zoom.x, y: zoom.x && other.zoom.y};
      other.update();
    }
  }

  /** In the canvas's own pixels, and never so far outside that it fails to draw the line. */
  pixel(u, key, place) {
    return Math.min(Math.max(u.valToPos(place, key, true), -1e7), 1e7);
  }

  paths(u, one) {
    const line = new Path2D(),
      point = (at, up = one.up) => [this.pixel(u, "x", one.across[at]), this.pixel(u, "y", up[at])];
    if (["dots", "crosses"].includes(one.style)) return {stroke: null, fill: null};
    for (let start = 0, end = 0; start < one.up.length; start = ++end) {
      while (Number.isFinite(one.up[end]) && Number.isFinite(one.across[end]))
        line[end === start ? "moveTo" : "lineTo"](...point(end++));
      for (let at = end - 1; one.low && at >= start; at--) line.lineTo(...point(at, one.under));
    }
    return {stroke: line, fill: one.low ? line : null};
  }

  drawMarks(u) {
    const pen = u.ctx,
      {left, top, width, height} = u.bbox,
      unit = devicePixelRatio;
    const across = value => this.pixel(u, "x", this.x.place(value)),
      isInside = x => left <= x && x <= left + width;
    const rule = (color, ...ends) => {
      pen.strokeStyle = color;
      pen.stroke(new Path2D(`M${ends.join(" ")}`));
    };
    pen.save();
    Object.assign(pen, {
      lineWidth: unit,
      font: `${10 * unit}px system-ui, sans-serif`,
      textAlign: "center",
      textBaseline: "bottom",
      fillStyle: INK,
    });
    pen.setLineDash([3 * unit, 3 * unit]);
    let numbered = -Infinity;
    this.plot.marks.forEach((span, at) => {
      const [start, end] = span.map(across),
        middle = (Math.max(start, left) + Math.min(end, left + width)) / 2;
      if (isInside(start) && start > left) rule(MARK, start, top, start, top + height);
      if (end >= left && start <= left + width && middle > numbered + 11 * unit)
        pen.fillText(at + 1, (numbered = middle), top - 3 * unit);
    });
    for (const y of this.plot.limits.map(limit => this.pixel(u, "y", this.y.place(limit)))) {
      if (top <= y && y <= top + height) rule(LIMIT, left, y, left + width, y);
    }
    pen.setLineDash([]);
    for (const event of this.plot.is_of_run ? events.filter(event => isInside(across(event.time))) : []) {
      pen.fillStyle = event.color;
      pen.fill(new Path2D(`M${across(event.time)} ${top + 7 * unit} l${-4 * unit} ${-7 * unit} h${8 * unit} z`));
    }
    this.series.forEach(one => this.drawPoints(u, one));
    pen.restore();
  }

  /** A line gets dots once its samples are far apart, so that no one takes it for more than was recorded. */
  drawPoints(u, one) {
    const pen = u.ctx,
      unit = devicePixelRatio,
      {x, y} = this.view;
    let shown = [...one.up.keys()].filter(at => x[0] <= one.across[at] && one.across[at] <= x[1]);
    const isSparse = !one.low && shown.length * SPARSE * unit < u.bbox.width && (this.zoom.x || one.up.length === 1);
    if (one.style === "path") shown = [0, one.up.length - 1].filter(at => shown.includes(at));
    else if (!["dots", "crosses", "marked"].includes(one.style) && !isSparse) return;
    const radius = unit * ({dots: 2.6, crosses: 3.2, path: 3.5, marked: 1.6}[one.style] ?? 2);
    pen.lineWidth = 1.5 * unit;
    for (const at of shown.filter(at => y[0] <= one.up[at] && one.up[at] <= y[1])) {
      const [left, top] = [this.pixel(u, "x", one.across[at]), this.pixel(u, "y", one.up[at])],
        isStart = one.style === "path" && !at;
      pen.strokeStyle = pen.fillStyle = one.colors?.[at] ?? one.color;
      if (one.style === "crosses") {
        pen.stroke(
          new Path2D(
            `M${left - radius} ${top - radius} l${2 * radius} ${2 * radius} m0 ${-2 * radius} l${-2 * radius} ${2 * radius}`,
          ),
        );
        continue;
      }
      pen.beginPath();
      pen.arc(left, top, radius, 0, 2 * Math.PI);
      if (isStart) pen.fillStyle = "#fff";
      pen.fill();
      if (isStart) pen.stroke();
    }
  }

  /** For each series, the point that is nearest to the pointer, or null. A value is never one between two points. */
  pointsNear(u, left, top) {
    const {x} = this.view;
    const nearest = this.series.map(one => {
      let found = {at: null, distance: Infinity, off: Infinity};
      one.across.forEach((place, at) => {
        const sideways = Math.abs(u.valToPos(place, "x") - left),
          off = Math.hypot(sideways, u.valToPos(one.up[at], "y") - top);
        const distance = this.isScattered ? off : sideways;
        if (distance < found.distance && x[0] <= place && place <= x[1]) found = {at, distance, off};
      });
      return found;
    });
    const least = Math.min(...nearest.map(one => one.off).filter(Number.isFinite));
    return nearest.map(({at, off}, which) =>
      Number.isFinite(off) && (off === least || !(this.isScattered || this.series[which].style === "faint"))
        ? at
        : null,
    );
  }

  showValues(u) {
    if (!(u.cursor.left >= 0)) return;
    tip.replaceChildren();
    const found = this.series.map((one, which) => [one, this.pointed[which]]).filter(([, at]) => at != null);
    const gap = ([one, at]) => Math.abs(u.valToPos(one.across[at], "x") - u.cursor.left);
    const [first, firstAt] = [...found].sort((a, b) => gap(a) - gap(b))[0] ?? [];
    const xText = (one, at) => this.x.text(one.x[at], one.x.BYTES_PER_ELEMENT === 4 ? 7 : 10);
    const row = (name, text, color) => {
      const label = add(tip, "span", "", name);
      if (color) label.prepend(Object.assign(document.createElement("i"), {style: `background:${color}`}));
      add(tip, "b", "", text);
    };
    if (first && this.isScattered) {
      if (first.label) add(tip, "p", "", first.label);
      first.details.forEach(([name, unit, values]) => row(name, quantityText(values[firstAt], unit)));
      row(this.x.name, this.x.text(first.x[firstAt]));
      row(this.y.name, this.y.text(first.y[firstAt]));
    } else if (first) {
      row(this.x.name, xText(first, firstAt));
      for (const [one, at] of found) {
        const from = one.style === "bound" ? "±" : one.low ? `${numberText(one.low[at], 6)} to ` : "";
        const when = xText(one, at) === xText(first, firstAt) ? "" : ` at ${xText(one, at)}`;
        row(
          one.label || "value",
          from + this.y.text(one.y[at], one.y.BYTES_PER_ELEMENT === 4 ? 6 : 9) + when,
          one.color,
        );
      }
    }
    const isNear = event => Math.abs(u.valToPos(this.x.place(event.time), "x") - u.cursor.left) < NEAR;
    for (const event of this.plot.is_of_run ? events.filter(isNear).slice(0, 4) : []) add(tip, "p", "", event.text);
    const box = u.over.getBoundingClientRect(),
      x = box.left + u.cursor.left,
      y = box.top + u.cursor.top;
    const page = document.documentElement,
      fitsRight = x + 14 + tip.offsetWidth < page.clientWidth;
    tip.style.left = `${Math.max(fitsRight ? x + 14 : x - 14 - tip.offsetWidth, 0)}px`;
    tip.style.top = `${Math.max(Math.min(y + 14, page.clientHeight - tip.offsetHeight), 0)}px`;
  }
}

for (const element of document.querySelectorAll(".plot")) charts.push(new Chart(element));
addEventListener("scroll", () => tip.replaceChildren());
matchMedia("print").addEventListener("change", () => charts.forEach(chart => chart.resize()));
