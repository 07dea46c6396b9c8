
// The line to the server. Every request carries the launch token.

const TOKEN = new URLSearchParams(location.search).get("token");
const byId = (id) => document.getElementById(id);
const addressOf = (path, query = {}) => `/${path}?${new URLSearchParams({ ...query, token: TOKEN })}`;

/** A message meant for the person at the page. */
class Refusal extends Error {}

class Link {
  /** `onVersion(number)` is called when the server has something new, and `onStatus()` when the line changes. */
  constructor(onVersion, onStatus) {
    Object.assign(this, { onStatus, queue: Promise.resolve(), unsaved: 0, lost: false });
    const socket = new WebSocket(`ws://${location.host}${addressOf("changes")}`);
    socket.onmessage = ({ data }) => onVersion(Number(data));
    socket.onclose = () => {
      this.lost = true;
      onStatus();
    };
    addEventListener("beforeunload", (event) => this.unsaved && event.preventDefault());
  }

  async ask(path, query, options) {
    const response = this.lost ? null : await fetch(addressOf(path, query), options).catch(() => null);
    const answer = response?.ok ? await response.json().catch(() => null) : null;
    if (!answer) throw new Refusal(options ? "Not saved: the server did not take it." : "The server does not answer.");
    if (answer.refusal) throw new Refusal(answer.refusal);
    return answer;
  }

  /** Changes are sent one by one, so that they are saved in the order in which they were made. */
  change(path, body = {}) {
    const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const answer = this.queue.then(() => this.ask(path, {}, options));
    this.unsaved++;
    this.onStatus();
    this.queue = answer.catch(() => null).then(() => {
      this.unsaved--;
      this.onStatus();
    });
    return answer;
  }
}
