// @ts-nocheck
// What is remembered: facts, the summary, the history and what is hidden.
import { tabbed } from "../parts/layout.js";
import { t } from "../words/words.js";
import { factsTab } from "./facts.js";
import { hiddenTab } from "./hidden.js";
import { searchTab } from "./search.js";
import { summaryTab } from "./summary.js";

export const memoryView = () => ({
  title: t("Memory"),
  body: tabbed("memory", {
    facts: [t("Facts"), factsTab],
    summary: [t("Summary"), summaryTab],
    search: [t("Search"), searchTab],
    hidden: [t("Hidden"), hiddenTab],
  }),
});
