// This tab's rows and its unsaved answers. Requests go one at a time, in the order of the keys pressed.
import { giveUp, postWatched, recall, remember, seat } from "./server.js";
import { capital, inSentence, words } from "./words.js";

const OVERTAKEN = 409;
const REFUSED = [400, 413, 422];
const CANNOT_SAVE = 503;
const RECENT = 6;
const MOST_UNDOS = 500;
const NOTHING_TO_UNDO = `This tab has no answer to undo. To change a ${words.label}, use the history.`;

// Without the row's contents, which may be more than the storage takes.
const slim = ({ card, ...job }) => ({ ...job, card: card && { row: card.row, id: card.id, gist: card.gist } });
// These take their row off the screen, and can be undone.
const isAnswer = (job) => job.action === "answer" || job.action === "later";
export const answerText = ({ text, card }) => `“${text}” for ${inSentence(card)}`;

export class Desk {
  hand = [];
  // A job is `sent` for as long as the server may have saved it without this tab hearing so.
  outbox = recall("outbox") ?? [];
  // Every answer that has left the outbox, oldest first. Only one that changed the study has a `step`.
  // Undo always takes the last, so it never reaches past an answer that changed nothing.
  given = recall(`given/${seat}`) ?? [];
  classes = [];
  keys = null;
  undoneClasses = [];
  result = null;
  labelsUsed = null;
  disagreements = 0;
  version = null;
  stall = null; // why the reply that is awaited is overdue
  failure = null; // why the first of the outbox is not known to be saved
  offline = null; // why no rows could be fetched
  notice = "";
  status = "";
  busy = false;
  settled = null; // resolves once nothing more can be saved
  #seen = null; // how far the study had come at the last deal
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

  get unsure() {
    return Boolean((this.failure || this.stall) && this.outbox[0]?.sent);
  }

  get recent() {
    return [...this.given.slice(-RECENT), ...this.outbox.filter(isAnswer)].reverse().slice(0, RECENT);
  }

  answer(card, text, fields) {
    this.#queue({ action: "answer", card, text, fields: { seen: this.#seen, text, ...fields } });
  }

  putOff(card) {
    this.#queue({ action: "later", card, text: "Later" });
  }

  note(card, text) {
    card.note = text;
    this.#queue({ action: "note", card, fields: { text } });
  }

  undo() {
    this.#queue({ action: "undo" });
  }

  tell(notice) {
    this.notice = notice;
    this.onChange();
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
      if (this.outbox.length && (!this.failure || this.unsure)) await this.#save(this.outbox[0]);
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
    if (isAnswer(job)) this.hand = this.hand.filter((held) => held.row !== job.card.row);
    this.outbox.push({ ...job, fields: { row: job.card?.row, by: this.labeller.name(), ...job.fields }, state: "saving" });
    this.#keep();
    this.sync();
  }

  #dequeue(outcome) {
    const job = this.outbox.shift();
    if (isAnswer(job)) this.given = [...this.given.slice(-MOST_UNDOS), { ...slim(job), fields: null, ...outcome }];
    this.failure = null;
    this.#keep();
    return job;
  }

  #keep() {
    remember("outbox", this.outbox.map(slim));
    remember(`given/${seat}`, this.given);
  }

  #drop(askAgain) {
    const job = this.#dequeue({ state: "dropped" });
    this.status = "";
    if (!askAgain || !isAnswer(job) || !job.card.fields || job.fields.correct) return;
    // What is half typed is meant for the row on show, so that one stays in front.
    this.hand.splice(this.labeller.midAnswer() ? 1 : 0, 0, job.card);
  }

  #post(action, fields) {
    const stalled = (why) => {
      this.stall = why;
      this.onChange();
    };
    return postWatched(action, fields, stalled).finally(() => (this.stall = null));
  }

  async #save(job) {
    const sentBefore = job.sent;
    job.sent = true;
    this.#keep();
    try {
      await (job.action === "undo" ? this.#saveUndo(job) : this.#saveForRow(job));
    } catch (error) {
      if (error.status === OVERTAKEN || REFUSED.includes(error.status)) {
        this.notice = error.message;
        if (job.action === "undo") this.given.pop();
        this.#drop(error.status !== OVERTAKEN);
      } else if (!this.#resend) {
        // A request that is turned away at the door says nothing about an earlier try.
        job.sent = error.status < 500 ? sentBefore : error.status !== CANNOT_SAVE;
        job.state = job.sent ? "unsure" : "failed";
        this.failure = error.message;
        this.#keep();
      }
    }
  }

  async #saveForRow(job) {
    const { step, notice } = await this.#post(job.action, job.fields);
    this.#dequeue(step ? { state: "saved", step } : { state: "same" });
    this.status = job.action === "later" ? "" : "Saved";
    if (job.action === "later") this.notice = `${capital(inSentence(job.card))} will come back. It still needs a ${words.label}.`;
    else if (notice) this.notice = notice;
  }

  async #saveUndo(job) {
    const last = this.given.at(-1);
    if (last?.step) {
      await this.#post("undo", { ...job.fields, ...last.step, row: last.card.row });
      Object.assign(this, { hand: [], result: null, status: "Undone", notice: `Undid ${answerText(last)}.` });
    } else {
      this.notice = last ? `Your answer ${answerText(last)} changed no ${words.label}, so nothing was undone.` : NOTHING_TO_UNDO;
      this.status = "";
    }
    this.given.pop();
    this.#dequeue();
  }

  async #deal() {
    const unsaved = () => this.outbox.filter(isAnswer).map((job) => job.card.row);
    const keep = [...unsaved(), ...this.hand.map((card) => card.row)];
    try {
      const view = await this.#post("deal", { keep, classes_seen: this.classes.length, by: this.labeller.name() });
      // The row on show stays, whoever has answered it meanwhile. This answer is then a second opinion.
      const shown = !view.result || this.labeller.midAnswer() ? this.hand.slice(0, 1) : [];
      const passed = [...unsaved(), shown[0]?.row];
      this.hand = [...shown, ...view.hand.filter((card) => !passed.includes(card.row))];
      this.#seen = view.seen;
      const { keys, result, version, disagreements, labels_used: labelsUsed, undone_classes: undoneClasses } = view;
      Object.assign(this, { keys, result, version, disagreements, labelsUsed, undoneClasses, offline: null });
      this.classes = view.classes ?? this.classes;
    } catch (error) {
      if (!this.#resend) this.offline = error.message;
    }
  }
}
