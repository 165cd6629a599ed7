// Runs before the page in every test, so that no test depends on how fast the machine is.
{
  // For `quiet`. The page goes from one reply to its next request within a task, so no test sees a gap.
  let unfinished = 0;
  const count = (change) => {
    unfinished += change;
    document.documentElement.toggleAttribute("data-fetching", unfinished > 0);
  };
  const counted = (promise) => {
    count(1);
    return promise.finally(() => count(-1));
  };
  const { fetch } = window;
  const { json } = Response.prototype;
  window.fetch = (url, options) =>
    url === "ask/stream" ? fetch(url, options) : counted(fetch(url, options));
  Response.prototype.json = function () {
    return counted(json.call(this));
  };

  // A toast stays, and nothing gives up on the server. A test that wants a long wait to end installs a clock.
  const LONGEST_WAIT_MS = 3000;
  for (const name of ["setTimeout", "setInterval"]) {
    const start = window[name];
    window[name] = (action, wait, ...rest) => (wait > LONGEST_WAIT_MS ? 0 : start(action, wait, ...rest));
  }
}
