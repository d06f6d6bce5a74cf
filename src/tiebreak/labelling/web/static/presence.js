// Rows stay held only while someone is there, and leave the screen before they can go to someone else.
const SYNC_MS = 3000;
const LEASE_MS = 1000 * document.body.dataset.leaseSeconds;

export class Presence {
  paused = false;
  #lastActive = Date.now();
  #lastRenewed = Date.now();

  // `onLook` is called every few seconds while the page can be seen.
  constructor(desk, { onPause, onLook }) {
    Object.assign(this, { desk, onPause, onLook });
    setInterval(() => this.#tick(), SYNC_MS);
    for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) addEventListener(type, (event) => this.#onActivity(event));
  }

  #onActivity(event) {
    this.#lastActive = Date.now();
    if (!this.paused) return;
    if (event.type === "keydown") {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
    this.paused = false;
    this.#lastRenewed = this.#lastActive;
    this.desk.hand = [];
    this.desk.sync();
  }

  #tick() {
    const { desk } = this;
    const holding = desk.hand.length > 0 && !desk.unsure;
    if (!document.hidden) this.onLook();
    if (this.paused || desk.busy) return;
    if (holding && Date.now() - Math.max(this.#lastRenewed, this.#lastActive) > LEASE_MS - 2 * SYNC_MS) {
      this.paused = true;
      this.onPause();
    } else if (holding || (desk.result && !desk.unsure) ? Date.now() - this.#lastActive < 3 * SYNC_MS : !document.hidden) {
      this.#lastRenewed = Date.now();
      desk.sync();
    }
  }
}
