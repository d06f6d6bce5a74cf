// This tab's rows and its unsaved answers. Requests go one at a time, in the order of the keys pressed.
import { giveUp, postWatched, recall, remember, seat } from "./server.js";
import { named, words } from "./words.js";

const OVERTAKEN = 409;
const REFUSED = [400, 413, 422];
const RECENT = 6;
const MOST_UNDOS = 500;
const NOTHING_TO_UNDO = `This tab has no answer to undo. To change a ${words.label}, use the history.`;

// Without the row's contents, which may be more than the storage takes.
const slim = ({ card, ...job }) => ({ ...job, card: card && { row: card.row, id: card.id } });
export const answerText = ({ text, card }) => `“${text}” for ${words.unit} ${card.id}`;

export class Desk {
  hand = [];
  outbox = recall("outbox") ?? [];
  // Every answer that has left the outbox, oldest first. Only one that changed the study has a `line`.
  // Undo always takes the last, so it never reaches past an answer that changed nothing.
  given = recall(`given/${seat}`) ?? [];
  classes = [];
  keys = null;
  undoneClasses = [];
  result = null;
  labelsUsed = null;
  version = null;
  swappedAt = -Infinity; // when the row on show last gave way to another without an answer
  stall = null; // why the reply that is awaited is overdue
  failure = null; // why the first of the outbox is not saved
  offline = null; // why no rows could be fetched
  notice = "";
  status = "";
  busy = false;
  settled = null; // resolves once nothing more can be saved
  #again = false;
  #resend = false;

  // The `labeller` gives their `name()`, and whether they are `midAnswer()` for the row on show.
  constructor(onChange, labeller) {
    this.onChange = onChange;
    this.labeller = labeller;
  }

  get undoing() {
    return this.outbox.some((job) => job.action === "undo");
  }

  get recent() {
    return [...this.given.slice(-RECENT), ...this.outbox.filter((job) => job.card)].reverse().slice(0, RECENT);
  }

  answer(card, text, fields) {
    const job = { action: "answer", card, text, fields: { row: card.row, text, ...fields }, state: "saving" };
    this.hand = this.hand.filter((held) => held.row !== card.row);
    this.#queue(job);
  }

  undo(by) {
    this.#queue({ action: "undo", fields: { by } });
  }

  retry() {
    if (this.stall) {
      this.#resend = true;
      giveUp();
    }
    if (this.failure) this.outbox[0].state = "saving";
    this.failure = null;
    this.sync();
  }

  discard() {
    this.#drop(true);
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
      if (!this.#resend) await this.#deal();
      this.#resend = false;
      this.#again ||= this.outbox.length > 0 && !this.failure;
    }
    this.busy = false;
    this.onChange();
  }

  #queue(job) {
    this.notice = "";
    this.outbox.push(job);
    this.#keep();
    this.sync();
  }

  #dequeue(outcome) {
    const job = this.outbox.shift();
    if (job.card) this.given = [...this.given.slice(-MOST_UNDOS), { ...slim(job), fields: null, ...outcome }];
    this.#keep();
    return job;
  }

  #keep() {
    remember("outbox", this.outbox.map(slim));
    remember(`given/${seat}`, this.given);
  }

  #drop(askAgain) {
    const job = this.#dequeue({ state: askAgain ? "dropped" : "same" });
    this.status = "";
    if (!askAgain || !job.card?.fields || job.fields.correct) return;
    // What is half typed is meant for the row on show, so that one stays in front.
    const place = this.labeller.midAnswer() ? 1 : 0;
    if (this.hand.length && !place) this.swappedAt = performance.now();
    this.hand.splice(place, 0, job.card);
  }

  #post(action, fields) {
    const stalled = (why) => {
      this.stall = why;
      this.onChange();
    };
    return postWatched(action, fields, stalled).finally(() => (this.stall = null));
  }

  async #save(job) {
    try {
      await (job.card ? this.#saveAnswer(job) : this.#saveUndo(job));
    } catch (error) {
      if (error.status === OVERTAKEN || REFUSED.includes(error.status)) {
        this.notice = error.message;
        if (!job.card) this.given.pop();
        // Showing a row that someone else has labelled would catch the key meant for the next one.
        this.#drop(error.status !== OVERTAKEN);
      } else if (!this.#resend) {
        job.state = "failed";
        this.failure = error.message;
      }
    }
  }

  async #saveAnswer(job) {
    const { line } = await this.#post("answer", job.fields);
    const changed = line !== null && !this.given.some((earlier) => earlier.line === line);
    this.#dequeue(changed ? { state: "saved", line } : { state: "same" });
    this.status = "Saved";
  }

  async #saveUndo(job) {
    const last = this.given.at(-1);
    if (last?.state === "saved") {
      await this.#post("undo", { ...job.fields, line: last.line, row: last.card.row });
      Object.assign(this, { hand: [], result: null, status: "Undone", notice: `Undid ${answerText(last)}.` });
    } else {
      this.notice = last ? `Your answer ${answerText(last)} changed no ${words.label}, so nothing was undone.` : NOTHING_TO_UNDO;
      this.status = "";
    }
    this.given.pop();
    this.#dequeue();
  }

  async #deal() {
    const unsaved = () => this.outbox.flatMap((job) => job.card?.row ?? []);
    const keep = [...unsaved(), ...this.hand.map((card) => card.row)];
    try {
      const view = await this.#post("deal", { keep, classes_seen: this.classes.length, by: this.labeller.name() });
      const shown = this.hand[0];
      this.hand = view.hand.filter((card) => !unsaved().includes(card.row));
      if (shown && this.labeller.midAnswer()) {
        // What is half typed is meant for this row, and is kept even if the row has gone to someone else.
        this.hand = [shown, ...this.hand.filter((card) => card.row !== shown.row)];
      } else if (shown && !view.result && shown.row !== this.hand[0]?.row) {
        this.notice ||= `${named(shown)} went to another ${words.labeller}.`;
        this.swappedAt = performance.now();
      }
      Object.assign(this, { classes: view.classes ?? this.classes, keys: view.keys });
      const { result, version, labels_used: labelsUsed, undone_classes: undoneClasses } = view;
      Object.assign(this, { result, version, labelsUsed, undoneClasses, offline: null });
    } catch (error) {
      if (!this.#resend) this.offline = error.message;
    }
  }
}
