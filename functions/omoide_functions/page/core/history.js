// Reading a conversation, and learning from the same reply which of its unsent questions the server has.
import { call } from "./api.js";
import { amend, draftAt, dropStoredQuestions } from "./drafts.js";

/** Return the request ids of the questions that may or may not have been stored. */
export const inDoubtAt = (place) =>
  draftAt(place)
    .unsent.filter(({ storedAs }) => !storedAs)
    .map(({ id }) => id);

/** Return a page of the history. Each unsent question that is on it has its `storedAs` by then. */
export async function fetchHistory(place, fields) {
  const { user, persona, conversation } = place;
  const asked = inDoubtAt(place);
  const page = await call(
    "GET",
    "history",
    { ...fields, persona, conversation, request_ids: asked.join(",") || null },
    { user },
  );
  const wasAnotherSent = inDoubtAt(place).some((id) => !asked.includes(id));
  if (wasAnotherSent) return fetchHistory(place, fields); // it may have overtaken this request
  for (const [id, storedAs] of Object.entries(page.question_ids ?? {})) amend(place, { id }, { storedAs });
  dropStoredQuestions(place);
  return page;
}

export const lookUpUnsent = (place) => fetchHistory(place, { limit: 1 });
