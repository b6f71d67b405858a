// The geometry of a grid of photos: fitting it to the window, and dragging across it.

const ASPECT = 4 / 3;
const GAP = 8;
const NARROWEST = 120;
const WIDEST = 400;
const DRAG_STEP = 20;

/** Choose the columns that show `tiles` photos largest. Only a small window has to scroll. */
export function fitGrid(tiles, width, height) {
  const across = (columns) => (width - GAP * (columns - 1)) / columns;
  const down = (rows) => (height - GAP * (rows - 1)) / rows;
  let best = { size: -Infinity };
  for (let columns = 1; columns <= tiles; columns += 1) {
    const tall = down(Math.ceil(tiles / columns));
    const size = Math.min(across(columns), tall * ASPECT, WIDEST);
    const wide = Math.min(across(columns), size * 1.15);
    if (size > best.size) best = { size, columns, width: wide, height: Math.min(tall, wide) };
  }
  if (best.size >= NARROWEST) return { ...best, scrolls: false };
  const columns = Math.max(1, Math.floor((width + GAP) / (NARROWEST + GAP)));
  return { columns, width: across(columns), height: across(columns) / ASPECT, scrolls: true };
}

/**
 * Call `begin` with the tile where a press starts, and what it returns with each tile crossed.
 * `tiles` is their selector, and `controls` that of the buttons on them from which no stroke starts.
 */
export function onStroke(grid, begin, { tiles = ".tile", controls = ".corner" } = {}) {
  let stroke = null;
  const tileAt = (x, y) => document.elementFromPoint(x, y)?.closest(tiles);
  const cancel = () => {
    stroke?.cancel();
    stroke = null;
  };

  grid.addEventListener("pointerdown", (event) => {
    // A second finger makes it a pinch.
    if (!event.isPrimary) return cancel();
    const tile = event.target.closest(tiles);
    // Ctrl-click is the right click of a Mac.
    if (!tile || event.button || event.ctrlKey) return;
    if (event.target.closest(controls)) return;
    stroke = { start: tile, x: event.clientX, y: event.clientY, ...begin(tile) };
  });
  grid.addEventListener("pointermove", (event) => {
    if (!event.isPrimary) return;
    // The press may have ended outside the grid.
    if (!event.buttons) stroke = null;
    if (!stroke) return;
    // A capture takes the click away, which a press within one tile should still be.
    if (tileAt(event.clientX, event.clientY) !== stroke.start) grid.setPointerCapture(event.pointerId);
    // A quick hand jumps whole tiles between two events.
    const [dx, dy] = [event.clientX - stroke.x, event.clientY - stroke.y];
    const steps = Math.ceil(Math.hypot(dx, dy) / DRAG_STEP);
    for (let step = 1; step <= steps; step += 1) {
      const tile = tileAt(stroke.x + (dx * step) / steps, stroke.y + (dy * step) / steps);
      if (tile) stroke.cross(tile);
    }
    Object.assign(stroke, { x: event.clientX, y: event.clientY });
  });
  grid.addEventListener("pointerup", () => {
    stroke = null;
  });
  // The browser has taken the touch for scrolling.
  grid.addEventListener("pointercancel", cancel);
}
