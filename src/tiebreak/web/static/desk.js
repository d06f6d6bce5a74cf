// This tab's rows and its unsaved answers. Requests go one at a time, in the order of the keys pressed.
import { post, recall, remember } from "./server.js";
import { named, words } from "./words.js";

const OVERTAKEN = 409;
const REFUSED = [400, 413, 422];
const RECENT = 6;

export class Desk {
  hand = [];
  outbox = recall("outbox") ?? [];
  recent = [...this.outbox].reverse().filter((job) => job.card);
  classes = [];
  keys = null;
  result = null;
  undoLine = null;
  labelsUsed = null;
  changes = 0;
  failure = null; // why the first of the outbox is not saved
  offline = null; // why no rows could be fetched
  notice = "";
  status = "";
  busy = false;
  settled = null; // resolves once nothing more can be saved
  #again = false;

  constructor(onChange) {
    this.onChange = onChange;
  }

  get undoing() {
    return this.outbox.some((job) => job.action === "undo");
  }

  answer(card, text, fields) {
    const job = { action: "answer", card, text, fields: { row: card.row, text, ...fields }, state: "saving" };
    this.hand = this.hand.filter((held) => held.row !== card.row);
    this.recent = [job, ...this.recent].slice(0, RECENT);
    this.#queue(job);
  }

  undo(by) {
    this.#queue({ action: "undo", fields: { by } });
  }

  retry() {
    if (this.failure) this.outbox[0].state = "saving";
    this.failure = null;
    this.sync();
  }

  discard() {
    this.#giveBack(this.#dequeue());
    this.failure = null;
    this.sync();
  }

  // Save what is waiting, then renew and fill up the hand.
  sync() {
    this.#again = true;
    if (this.busy) this.onChange();
    else this.settled = this.#work();
  }

  async #work() {
    this.busy = true;
    while (this.#again) {
      this.#again = false;
      this.onChange();
      if (this.outbox.length && !this.failure) await this.#save(this.outbox[0]);
      this.onChange();
      await this.#deal();
      this.#again ||= this.outbox.length > 0 && !this.failure;
    }
    this.busy = false;
    this.onChange();
  }

  #queue(job) {
    this.notice = "";
    this.outbox.push(job);
    this.#keepOutbox();
    this.sync();
  }

  #dequeue() {
    const job = this.outbox.shift();
    this.#keepOutbox();
    return job;
  }

  #keepOutbox() {
    // Without the rows' contents, which may be more than the storage takes.
    const slim = ({ card, ...job }) => ({ ...job, card: card && { row: card.row, id: card.id } });
    remember("outbox", this.outbox.map(slim));
  }

  #giveBack(job, askAgain = true) {
    this.recent = this.recent.filter((other) => other !== job);
    this.status = "";
    if (askAgain && job.card?.fields && !job.fields.correct) this.hand.unshift(job.card);
  }

  async #save(job) {
    if (job.action === "undo") {
      // Fixed at the first try, so that a second cannot undo one answer more.
      job.fields.line ??= this.undoLine;
      if (job.fields.line === null) return this.#dequeue();
      this.#keepOutbox();
    }
    try {
      await post(job.action, job.fields);
    } catch (error) {
      if (error.status !== OVERTAKEN && !REFUSED.includes(error.status)) {
        job.state = "failed";
        this.failure = error.message;
        return;
      }
      this.notice = error.message;
      // Showing a row that someone else has labelled would catch the key meant for the next one.
      this.#giveBack(this.#dequeue(), error.status !== OVERTAKEN);
      return;
    }
    this.#dequeue();
    this.changes += 1;
    job.state = "saved";
    this.status = job.action === "undo" ? "Undone" : "Saved";
    if (job.action === "undo") {
      this.recent.shift();
      this.hand = [];
      this.result = null;
    }
  }

  async #deal() {
    const unsaved = () => this.outbox.flatMap((job) => job.card?.row ?? []);
    const keep = [...unsaved(), ...this.hand.map((card) => card.row)];
    try {
      const view = await post("deal", { keep, classes_seen: this.classes.length });
      const shown = this.hand[0];
      this.hand = view.hand.filter((card) => !unsaved().includes(card.row));
      if (shown && !view.result && shown.row !== this.hand[0]?.row) {
        this.notice ||= `${named(shown)} went to another ${words.labeller}.`;
      }
      if (view.classes) Object.assign(this, { classes: view.classes, keys: view.keys });
      if (view.labels_used !== this.labelsUsed) this.changes += 1;
      Object.assign(this, { result: view.result, undoLine: view.undo, labelsUsed: view.labels_used });
      this.offline = null;
    } catch (error) {
      this.offline = error.message;
    }
  }
}
