// @ts-nocheck
// What is coming: the week ahead, and the plans after it.
import { write } from "../core/changes.js";
import { h } from "../core/dom.js";
import { read } from "../core/queries.js";
import { go } from "../core/router.js";
import { choosePersona } from "../core/session.js";
import { state } from "../core/state.js";
import { showFact } from "../memory/fact.js";
import { button, iconButton, toast } from "../parts/controls.js";
import { openMenu } from "../parts/dialogs.js";
import { badge, card, hint, loaded, longList, row, when } from "../parts/layout.js";
import { date, t } from "../words/words.js";
import { notificationsCard } from "./notifications.js";
import { editPlan, factPath, repeatsInWords } from "./plan.js";

const DAY = { weekday: "short", month: "short", day: "numeric" };
const TIME = { hour: "numeric", minute: "2-digit" };

/** A notification opens #agenda/PERSONA. */
export function followNotification() {
  const { view, part } = state.route;
  if (view !== "agenda" || !part || state.session.status !== "in") return;
  if (state.session.personas.some(({ name }) => name === part)) choosePersona(part);
  go("#agenda", { replace: true });
}

function snooze({ id }) {
  const choice = (label, minutes) => [
    "agenda",
    label,
    async () => {
      const { snoozed } = await write("PUT", factPath(id), { snooze: minutes });
      toast(t("It comes again: {0}", date(snoozed, { ...DAY, ...TIME })));
    },
  ];
  openMenu(t("Snooze"), [choice(t("10 minutes"), 10), choice(t("An hour"), 60), choice(t("A day"), 24 * 60)]);
}

/** The fact stays, without its dates. */
async function cancel({ id, version, on, zone, until, repeat, notify }) {
  const cancelled = await write("PUT", factPath(id), { on: "none", until: "none", base: version });
  const before = { on, until, repeat, notify, base: cancelled.version, ...(zone && { timezone: zone }) };
  toast(t("Taken off the agenda."), [t("Undo"), () => write("PUT", factPath(id), before)]);
}

function planRow(item, isLater) {
  const format = { ...DAY, ...(isLater && { year: "numeric" }), ...(!item.all_day && TIME) };
  const hasEnd = item.until && !item.at.startsWith(item.until);
  return row(
    `${item.id} ${item.at}`,
    button("source", item.text, () => showFact(item.id)),
    [
      h("b", when(item.at, format)),
      item.notify && badge(t("Reminder"), "good"),
      item.repeat && badge(repeatsInWords(item)),
      item.secret && badge(t("Secret")),
      hasEnd && h("span", t("Last day: {0}", date(`${item.until}T00:00`))),
      item.app && h("span", t("Noted by {0}", item.app)),
    ],
    item.notify && item.passed && button("plain", t("Snooze"), () => snooze(item)),
    !item.ended && [
      iconButton("edit", t("Change the plan"), () => editPlan(item)),
      iconButton("close", t("Take off the agenda"), () => cancel(item), "quiet.weighty"),
    ],
  );
}

function laterCard(week) {
  const query = read("agenda", { from: week.to, to: "2999-01-01", once: true });
  const listed = new Set(week.items.map(({ id }) => id));
  return loaded(query, ({ items }) => {
    const later = items.filter(({ id }) => !listed.has(id));
    return (
      later.length > 0 &&
      card(
        t("Later"),
        undefined,
        longList("later", later, (item) => planRow(item, true)),
      )
    );
  });
}

const weekCard = ({ items }) =>
  card(
    t("The week ahead"),
    button("plain", t("Add"), () => editPlan({})),
    !items.length && hint(t("Plans appear here as you talk. Try “Remind me on Friday at 8”.")),
    longList("week", items, (item) => planRow(item, false)),
  );

export const agendaView = () => ({
  title: t("Agenda"),
  body: h(
    "div.scroller",
    h(
      "div.cards",
      loaded(read("agenda"), (week) => [weekCard(week), laterCard(week)]),
      notificationsCard(),
    ),
  ),
});
