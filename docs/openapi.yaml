openapi: 3.1.0
info:
  title: omoide
  version: "1"
  description: >-
    A chat assistant that never forgets. api.md explains the routes and their limits, which count bytes of UTF-8.
    The server takes more than these schemas say: a field may be in the body or the query, "" and null mean unset,
    and a flag or a number may be text.
servers:
  - url: "{url}"
    variables: {url: {default: "http://127.0.0.1:8765/v1", description: OMOIDE_URL}}
security: [{key: []}]

# The anchors (&text, &error and so on) only save repeating lines.
paths:
  /ask:
    post:
      summary: Answer with memory, and remember the exchange
      parameters: &persona [{$ref: "#/components/parameters/persona"}]
      requestBody:
        required: true
        content:
          application/json:
            example: {text: "What is my locker?", timezone: Asia/Tokyo}
            schema: &question
              type: object
              anyOf: [{required: [text]}, {required: [files]}]
              properties:
                text: &words {type: string, minLength: 1}
                files:
                  type: array
                  maxItems: 10
                  items: &file
                    type: object
                    description: "A `name` with `data` or `pieces`; or the `id` of a stored file"
                    properties:
                      name: {type: string}
                      data: &base64 {type: string, contentEncoding: base64}
                      pieces: {type: array, items: {type: string}}
                      id: {type: string}
                request_id: {type: string, description: A repeat gets the stored answer, maxLength: 200}
                timezone: &zone {type: string, description: An IANA name}
                voice: {type: boolean, description: "A short answer, within Siri's deadline"}
                record: &record {type: boolean, default: true, description: "False stores only usage, and any hide"}
                conversation: {type: string, maxLength: 200, description: "Any name. Without one, the key's latest within an hour"}
                rendered: {type: boolean, description: "For the web page: /ask/stream begins with the event `start`, adds the Markdown as elements, and leaves receipts out of the pieces"}
                replaces: {type: string, description: "A question's id. It and what followed it are hidden once this is answered"}
                through: {type: string, description: "With `replaces`, the last message seen. Later ones make it a 409"}
                model: {type: string, description: "For this question: one of /account's models, or the persona's"}
                effort: {enum: [none, minimal, low, medium, high, xhigh, max]}
                history:
                  type: array
                  description: The earlier turns, when `record` is false
                  items:
                    type: object
                    required: [role, content]
                    properties: {role: {enum: [user, assistant]}, content: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}}
        4XX: &error {$ref: "#/components/responses/Error"}
        5XX: *error
  /ask/stream:
    post:
      summary: As /ask, in server-sent events
      description: "`text` for each piece, then `done` with /ask's reply, or `error`"
      parameters: *persona
      requestBody:
        required: true
        content: {application/json: {example: {text: Plan a weekend in Kyoto., conversation: kyoto}, schema: *question}}
      responses: {"200": {description: OK, content: {text/event-stream: {}}}, 4XX: *error, 5XX: *error}
  /ask/stop:
    post:
      summary: End a running answer within about a second, keeping what was written
      parameters: *persona
      requestBody:
        required: true
        content:
          application/json:
            example: {request_id: r1}
            schema: {type: object, required: [request_id], properties: {request_id: *words}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [stopping]}}}}
        4XX: *error
        5XX: *error
  /exchanges:
    post:
      summary: Store an exchange that happened elsewhere, with no model call
      parameters: *persona
      requestBody:
        required: true
        content:
          application/json:
            example: {question: "Why is the build red?", answer: A test reads the clock.}
            schema:
              type: object
              properties:
                question: {type: string}
                answer: {type: string}
                conversation: {type: string}
                request_id: {type: string}
                title: {type: string}
                at: {type: string, format: date-time}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [conversation, question_id, answer_id]}}}}
        4XX: *error
        5XX: *error
  /wake:
    post:
      summary: Get the function that streams ready for a question, with this persona's memory open
      parameters: *persona
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [awake]}}}}
        4XX: *error
        5XX: *error
  /files/pieces:
    post:
      summary: Send up to 3 MB of a file ahead of its question
      parameters: *persona
      requestBody:
        required: true
        content:
          application/json:
            example: {data: TGlrZXMgdGVhLg==}
            schema: {type: object, required: [data], properties: {data: *base64}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [piece]}}}}
        4XX: *error
        5XX: *error
  /files/check:
    post:
      summary: Refuse a file now, if a question with it would be refused
      parameters: *persona
      requestBody:
        required: true
        content: {application/json: {example: {name: notes.txt, data: TGlrZXMgdGVhLg==}, schema: *file}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [name, type, size, pages]}}}}
        4XX: *error
        5XX: *error
  /files/{id}:
    get:
      summary: A picture or a document, as it was sent
      parameters:
        - $ref: "#/components/parameters/persona"
        - {name: id, in: path, required: true, example: FILE_ID, schema: {type: string}}
      responses: {"200": {description: OK, content: {"*/*": {}}}, 4XX: *error, 5XX: *error}
  /undo:
    post:
      summary: Take back what a receipt tells of
      parameters: *persona
      requestBody:
        required: true
        content:
          application/json:
            example: {receipt: RECEIPT}
            schema: {type: object, required: [receipt], properties: {receipt: *words}}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: {type: object, required: [receipt], properties: {receipt: {$ref: "#/components/schemas/Receipt"}}}
        4XX: *error
        5XX: *error
  /conversations:
    get:
      summary: The conversations, the latest to be used first
      parameters:
        - $ref: "#/components/parameters/persona"
        - $ref: "#/components/parameters/after"
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 50}}
        - {name: conversation, in: query, description: Just this one, schema: {type: string}}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [conversations, next]
                properties:
                  conversations: {type: array, items: &conversation {type: object, required: [id, title, at]}}
                  next: {type: [string, "null"]}
        4XX: *error
        5XX: *error
    put:
      summary: Give a conversation a title
      parameters: *persona
      requestBody:
        required: true
        content:
          application/json:
            example: {conversation: lockers, title: At the gym}
            schema: {type: object, required: [conversation, title], properties: {conversation: *words, title: *words}}
      responses: {"200": {description: OK, content: {application/json: {schema: *conversation}}}, 4XX: *error, 5XX: *error}
  /chat/completions:
    post:
      summary: OpenAI's Chat Completions; apps.md says which parameters count
      parameters:
        - {name: Idempotency-Key, in: header, description: As request_id, schema: &text {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            examples:
              whole: {value: {model: default, messages: &hello [{role: user, content: Hello}]}}
              streamed: {value: {model: default, messages: *hello, stream: true}}
            schema:
              type: object
              allOf: [{$ref: "#/components/schemas/Tuning"}]
              required: [model, messages]
              properties:
                model: {type: string, description: "A persona, or PERSONA:off-the-record"}
                messages:
                  type: array
                  minItems: 1
                  items:
                    type: object
                    required: [role]
                    properties:
                      role: {enum: [user, assistant, system, developer, tool]}
                      content:
                        type: [string, array, "null"]
                        items: {type: object, required: [type], properties: {type: {enum: [text, image_url, file, refusal]}, text: *text}}
                      tool_calls: {type: array, items: &call {type: object, required: [id, function]}}
                      tool_call_id: *text
                tools: {type: array, items: {type: object, required: [function], properties: {type: {const: function}, function: {type: object, required: [name]}}}}
                tool_choice: {oneOf: [{enum: [auto, none, required]}, {type: object}]}
                parallel_tool_calls: {type: boolean}
                stop: {type: [string, array], items: *text}
                response_format: {type: object, required: [type], properties: {type: *text}}
                conversation: {type: string, description: Found from the history if it is left out}
                max_completion_tokens: &cap {type: integer, minimum: 1, maximum: 128000}
                stream: &flag {type: boolean}
                stream_options: {type: object, properties: {include_usage: *flag}}
                timezone: *zone
                record: *record
      responses:
        "200":
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/Completion"}}
            text/event-stream: {}
        4XX: *error
        5XX: *error
  /models:
    get:
      summary: The personas, as OpenAI's list of models, each also as PERSONA:off-the-record
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [object, data]
                properties:
                  object: {const: list}
                  data: {type: array, items: &model {type: object, required: [id, object, created, owned_by]}}
        4XX: *error
        5XX: *error
  /models/{name}:
    get:
      summary: One persona, as an OpenAI model
      parameters: [{name: name, in: path, required: true, schema: *words, example: default}]
      responses: {"200": {description: OK, content: {application/json: {schema: *model}}}, 4XX: *error, 5XX: *error}
  /mcp:
    post:
      summary: MCP over stateless Streamable HTTP, with the tools recall, read, remember and hide
      parameters: *persona
      requestBody:
        required: true
        content:
          application/json:
            examples:
              call: {value: {jsonrpc: "2.0", id: 1, method: tools/call, params: {name: recall, arguments: {query: locker}}}}
              notification: {value: {jsonrpc: "2.0", method: notifications/initialized}}
            schema:
              type: object
              required: [jsonrpc, method]
              properties:
                jsonrpc: {const: "2.0"}
                id: {type: [string, integer]}
                method: {enum: [tools/call, tools/list, server/discover, initialize, ping, notifications/initialized]}
                params: {type: object, properties: {name: {enum: [recall, read, remember, hide]}, arguments: {type: object}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: &rpc {$ref: "#/components/schemas/RpcReply"}}}}
        "202": {description: A notification was accepted}
        4XX:
          description: A fault in the protocol, or in the key
          content: {application/json: {schema: {anyOf: [*rpc, {$ref: "#/components/schemas/Error"}]}}}
        5XX: *error

  /memory:
    get:
      summary: The summary and the facts
      parameters:
        - {$ref: "#/components/parameters/persona"}
        - {$ref: "#/components/parameters/after"}
        - {name: q, in: query, description: "Only the facts that hold all these words, or words that start so", schema: *text}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [summary, lines, version, facts, next, ended, pending, gist]
                properties:
                  summary: *text
                  lines: &lines {type: array, items: {$ref: "#/components/schemas/Line"}}
                  version: &version {type: string, description: The `base` for an edit of this summary}
                  facts: &facts {type: array, items: {$ref: "#/components/schemas/Fact"}}
                  next: {type: [string, "null"], description: The `after` that gives the next facts}
                  ended: *facts
                  pending: &pending {type: integer, description: Messages still to summarize}
                  held: {type: integer, description: Imported messages that wait for agreement to the cost}
                  to_embed: {type: integer, description: Messages still to embed}
                  gist: &gist {$ref: "#/components/schemas/Gist"}
        4XX: *error
        5XX: *error
    delete:
      summary: Erase the persona's whole memory
      parameters: &confirmed [{$ref: "#/components/parameters/persona"}, &confirm {$ref: "#/components/parameters/confirm"}]
      responses: &erased {"200": {$ref: "#/components/responses/Erased"}, 4XX: *error, 5XX: *error}
  /search:
    get:
      summary: Search all messages, best first
      parameters:
        - $ref: "#/components/parameters/persona"
        - $ref: "#/components/parameters/after"
        - {name: q, in: query, description: Needed without from or to, schema: *text, example: locker}
        - {name: from, in: query, description: An ISO 8601 day or time, schema: *text}
        - {name: to, in: query, description: A day is included whole, schema: *text}
        - {name: speaker, in: query, description: "user, assistant, or a name in an import", schema: *text}
        - {name: timezone, in: query, schema: *zone}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 50, default: 20}}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [results, facts, total, total_is_exact, next]
                properties:
                  results:
                    type: array
                    items:
                      type: object
                      description: A Message, with these fields too
                      required: [id, role, content, at, excerpt, highlights, before, after]
                      properties:
                        title: {type: string, description: Of its conversation}
                        near_in_meaning: {type: boolean, description: It holds no word of the search}
                        excerpt: *text
                        highlights:
                          type: array
                          description: The start and end of each match in the excerpt, in code points
                          items: {type: array, items: {type: integer}, minItems: 2, maxItems: 2}
                        before: &neighbour
                          description: The neighbour in its conversation, shortened
                          oneOf: [{$ref: "#/components/schemas/Message"}, {type: "null"}]
                        after: *neighbour
                  facts: {type: array, description: On the first page, items: {$ref: "#/components/schemas/Fact"}}
                  more_facts: {type: boolean, description: Over 50 match}
                  total: {type: integer, description: The messages on all pages}
                  total_is_exact: {type: boolean, description: If false there are more; narrow the period}
                  next: {type: [string, "null"]}
        4XX: *error
        5XX: *error
  /history:
    get:
      summary: A page of the visible messages
      parameters:
        - $ref: "#/components/parameters/persona"
        - $ref: "#/components/parameters/after"
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000}}
        - {name: order, in: query, schema: {type: string, enum: [oldest, newest], default: oldest}}
        - {name: conversation, in: query, schema: *text}
        - {name: around, in: query, description: The id of a message to have in the middle, schema: *text}
        - {name: from, in: query, description: The day or the time to start at, schema: *text}
        - {name: request_ids, in: query, description: "Separated by commas; `question_ids` says which stored a question", schema: *text}
        - {name: format, in: query, schema: {type: string, enum: [json, csv], default: json}}
        - {name: rendered, in: query, description: Adds each answer's Markdown as elements for the web page, schema: *flag}
      responses:
        "200":
          description: OK
          headers: {X-Next: {description: For CSV; the next page's `after`, schema: *text}}
          content:
            text/csv: {}
            application/json:
              schema:
                type: object
                required: [messages, next]
                properties:
                  messages: &messages {type: array, items: {$ref: "#/components/schemas/Message"}}
                  next: &maybe {type: [string, "null"]}
                  previous: {type: [string, "null"], description: "From the middle, a page runs oldest first; this is the `after` for order=newest"}
                  notices: {type: array, description: "On a conversation's first page, each hide in force there, without its words"}
                  question_ids: {type: object, description: "By request id, the question that it stored, even if that has gone"}
        4XX: *error
        5XX: *error
  /hidden:
    get:
      summary: The hides and replacements in force, newest first
      parameters:
        - $ref: "#/components/parameters/persona"
        - $ref: "#/components/parameters/after"
        - {name: hide, in: query, description: Page through all that this one hide took, schema: *text}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [messages, facts, next]
                properties:
                  hides:
                    type: array
                    description: Each with its first items, as in a Selection
                    items: {type: object, required: [id, kind, at, count], properties: {kind: {enum: [hide, replace]}}}
                  messages: *messages
                  facts: *facts
                  next: *maybe
        4XX: *error
        5XX: *error
  /export:
    get:
      summary: A page of everything, which /import takes as it is
      parameters: &paged [{$ref: "#/components/parameters/persona"}, {$ref: "#/components/parameters/after"}]
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [format, persona, messages, facts, next]
                properties:
                  format: {const: 3}
                  persona: *text
                  hides: &exported
                    type: array
                    maxItems: 500
                    items: {type: object, required: [id], description: As stored; docs/import.md lists the fields}
                  messages: *exported
                  files: *exported
                  titles: *exported
                  facts: *exported
                  lines: *exported
                  summary: {type: string, description: On the last page; the visible lines as text}
                  last_timezone: *maybe
                  next: *maybe
        4XX: *error
        5XX: *error

  /import:
    post:
      summary: Add past messages, a plain-text summary, or a page of an export
      parameters: *persona
      requestBody:
        required: true
        content:
          application/json:
            example: {messages: [{role: user, content: I moved to Sendai., at: "2025-03-10T09:30:00+09:00"}]}
            schema:
              type: object
              properties:
                messages:
                  type: array
                  maxItems: 500
                  items:
                    type: object
                    required: [role, content, at]
                    properties:
                      role: &role {enum: [user, assistant]}
                      content: *words
                      at: &time {type: string, format: date-time}
                      name: *text
                      conversation: *text
                conversation: {type: string, description: For the messages that name none}
                title: {type: string, description: Of that conversation}
                titles:
                  type: array
                  items: {type: object, required: [conversation, text], properties: {conversation: *text, text: *words}}
                summary: *text
                batch: {type: string, pattern: "^[A-Za-z0-9-]{1,64}$", description: "The import that this request is part of; without it, one a day"}
                more: {type: boolean, description: Further requests of this import follow}
                timezone: {type: string, description: For times without an offset}
                format: {enum: [1, 2, 3], description: Marks a page of an export}
                facts:
                  type: array
                  description: Unless they come from an export, they are marked for review
                  items: {type: object, required: [text], properties: {text: *words, at: *time}}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {type: object, required: [imported], properties: {imported: &count {type: integer}}}}}
        4XX: *error
        5XX: *error
  /imports:
    get:
      summary: The user's imports, newest first
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [imports]
                properties:
                  imports:
                    type: array
                    items:
                      type: object
                      required: [id, source, at, personas, messages, facts, partial]
                      properties: {id: *text, source: *text, at: *time, messages: *count, files: *count, facts: *count, partial: {type: boolean}}
        4XX: *error
        5XX: *error
  /imports/{id}:
    delete:
      summary: Take an import back
      description: Without `confirm`, it lists what would go, as `/forget` does
      parameters: [{$ref: "#/components/parameters/id"}, *confirm, {name: preview, in: query, schema: {type: string}}]
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [count, erased, done]
                properties:
                  count: {type: object, required: [messages, facts], additionalProperties: *count}
                  erased: {type: boolean}
                  done: {type: boolean, description: "None of it is left; until then, repeat the request"}
                  destroyed: {type: boolean, description: "If not, the sweep finishes that"}
        4XX: *error
        5XX: *error
  /uploads:
    get:
      summary: The user's upload, if there is one
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [uploads]
                properties: {uploads: {type: array, maxItems: 1, items: {$ref: "#/components/schemas/Upload"}}}
        4XX: *error
        5XX: *error
    post:
      summary: Begin to upload a file to import, in place of any other
      parameters: *persona
      requestBody:
        required: true
        content:
          application/json:
            example: {name: notes.txt, size: 12}
            schema:
              type: object
              required: [name, size]
              properties:
                name: *words
                size: {type: integer, minimum: 0, maximum: 2147483648}
                timezone: {type: string, description: For times without an offset}
                date: {type: string, description: For messages without a time}
                summary: {type: boolean, description: "It is a summary in plain text, not a document"}
                date_order: {enum: [day-first, month-first]}
      responses: &upload
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Upload"}}}}
        4XX: *error
        5XX: *error
  /uploads/{id}:
    get:
      summary: How far an upload has come
      parameters: &uploaded [{$ref: "#/components/parameters/id"}]
      responses: *upload
    delete:
      summary: Cancel an upload, and delete its bytes
      parameters: *uploaded
      responses: *upload
  /uploads/{id}/pieces/{number}:
    put:
      summary: Send one piece of the file
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {name: number, in: path, required: true, schema: {type: integer, minimum: 0}, example: 0}
      requestBody:
        required: true
        content:
          application/json:
            example: {data: TGlrZXMgdGVhLgoK}
            schema: {type: object, required: [data], properties: {data: {type: string, contentEncoding: base64}}}
      responses: *upload
  /uploads/{id}/read:
    post:
      summary: Read the file in the background; it becomes ready, or fails
      parameters: *uploaded
      responses: *upload
  /uploads/{id}/import:
    post:
      summary: Import a file that is ready, in the background
      parameters: *uploaded
      responses: *upload
  /facts:
    post:
      summary: Add a fact, or mark the current one that says the same
      parameters: *persona
      requestBody:
        required: true
        content:
          application/json:
            example: {text: I am allergic to kiwi., standing: true}
            schema:
              type: object
              required: [text]
              properties: &statement
                text: *words
                standing: *flag
                instruction: *flag
                secret: {type: boolean, description: "False vouches for it, so that no model judges it"}
                "on": {type: [string, "null"], description: "The first day, or time in `timezone`; `none` clears it, with `repeat` and `notify`"}
                until: {type: [string, "null"], description: "The last day, or `none`"}
                repeat: {type: [string, "null"], description: "An RRULE, at most hourly, or `none`"}
                notify: *flag
                timezone: *zone
      responses: &stated
        "200": {description: The fact, content: {application/json: {schema: {$ref: "#/components/schemas/Fact"}}}}
        4XX: *error
        5XX: *error
  /facts/{id}:
    parameters: &item [{$ref: "#/components/parameters/persona"}, &id {$ref: "#/components/parameters/id"}]
    get: {summary: A fact with its versions and the messages that `said` it, responses: *stated}
    put:
      summary: "Make a new version of a fact, or mark it, which also confirms it. Omitted fields stay; an ended fact can only be marked"
      requestBody:
        required: true
        content:
          application/json:
            example: {text: My locker is 43.}
            schema:
              type: object
              properties:
                <<: *statement
                base: {type: string, description: "The `version` that was read; a 409 if the fact has changed since"}
                snooze: {type: integer, minimum: 1, maximum: 10080, description: Minutes until a reminder comes once more}
      responses: *stated
  /agenda:
    get:
      summary: Each time that a plan falls in a period, in order
      parameters:
        - $ref: "#/components/parameters/persona"
        - {name: from, in: query, description: "An ISO 8601 day or time; by default, today", schema: *text}
        - {name: to, in: query, description: "A day is included whole; by default, seven days later", schema: *text}
        - {name: once, in: query, description: Only the first time of each plan, schema: *flag}
        - {name: timezone, in: query, schema: *zone}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [items, more]
                properties:
                  items:
                    type: array
                    description: Each also has its fact's dates and `version`
                    items:
                      type: object
                      required: [id, text, at, all_day]
                      properties: {id: *text, text: *words, at: {type: string, format: date-time}, all_day: *flag}
                  to: {type: string, format: date-time, description: The first moment that is left out}
                  more: {type: boolean, description: "There are over 1,000; a shorter period has the rest"}
        4XX: *error
        5XX: *error
  /push:
    get:
      summary: What a browser needs to subscribe to reminders, and whether this key has
      responses: &devices
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [public_key, subscribed, devices]
                properties: {public_key: *text, subscribed: *flag, devices: {type: integer}}
        4XX: *error
        5XX: *error
    put:
      summary: Keep a PushSubscription for this key, until the key is revoked
      requestBody:
        required: true
        content:
          application/json:
            example:
              endpoint: https://fcm.googleapis.com/fcm/send/example
              keys: {p256dh: BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4, auth: BTBZMqHH6r4Tts7J_aSIgg}
            schema:
              type: object
              required: [endpoint, keys]
              properties:
                endpoint: {type: string, description: At a known push service}
                keys: {type: object, required: [p256dh, auth], properties: {p256dh: *text, auth: *text}}
                page: {type: string, description: "The web page's address, which a tap opens"}
      responses: *devices
    delete: {summary: Drop this key's subscription, responses: *devices}
  /summary:
    put:
      summary: Edit the summary
      parameters: *persona
      requestBody:
        required: true
        content:
          application/json:
            example: {summary: "- user: lives in Sendai"}
            schema:
              type: object
              required: [summary]
              properties:
                summary: *text
                base: {type: string, description: "The version that was read: changes made since are kept, or it is a 409"}
      responses:
        "200":
          description: The summary as it is now
          content:
            application/json:
              schema:
                type: object
                required: [summary, lines, version]
                properties: {summary: *text, lines: *lines, version: *version}
        4XX: *error
        5XX: *error
  /lines/{id}:
    put:
      summary: "Say whether a line of the summary is secret; a 409, secret_source, if a secret fact keeps it so"
      parameters: *item
      requestBody:
        required: true
        content:
          application/json:
            example: {secret: true}
            schema: {type: object, required: [secret], properties: {secret: *flag}}
      responses:
        "200": {description: The line, content: {application/json: {schema: {$ref: "#/components/schemas/Line"}}}}
        4XX: *error
        5XX: *error
  /summarize:
    post:
      summary: Summarize new messages now
      parameters: *persona
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: {type: object, required: [summary, pending], properties: {summary: *text, pending: *pending}}
        4XX: *error
        5XX: *error
  /summarize/imports:
    post:
      summary: Say what summarizing and embedding the imported history costs; with confirm, start both
      parameters: *confirmed
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [messages, calls, input_tokens, max_output_tokens, embedding_tokens, days, confirmed]
                properties: {confirmed: *flag}
                additionalProperties: *count
        4XX: *error
        5XX: *error
  /compact:
    post:
      summary: Do the nightly tidying now
      parameters: *persona
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [done], properties: {done: *flag}}}}}
        4XX: *error
        5XX: *error
  /gist:
    put:
      summary: Link a new secret gist
      requestBody:
        required: true
        content:
          application/json:
            example: {token: ghp_example}
            schema:
              type: object
              required: [token]
              properties: {token: *words, from: {type: string, description: The id or URL of a gist to copy in}}
      responses: &linked
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [gist], properties: {gist: *gist}}}}}
        4XX: *error
        5XX: *error
    delete: {summary: Unlink the gist, responses: *linked}
  /gist/replace:
    post: {summary: "Move to a new gist with no history, and delete the old one", responses: *linked}
  /sync:
    post: {summary: Bring the gist into step now, parameters: *persona, responses: *linked}

  /hide:
    post:
      summary: "Take messages, their parts and facts out of every prompt; with `confirm: false`, only preview that"
      parameters: *persona
      requestBody: &target
        required: true
        content:
          application/json:
            example: {text: locker}
            schema:
              type: object
              description: "The target is a `text`, a `conversation`, or `ids` and `parts`"
              properties:
                text: *words
                partial: {type: boolean, description: The text may also be part of a longer word}
                conversation: *text
                ids: &texts {type: array, items: *text}
                found: {type: boolean, description: "The `ids` are what a search listed, and go as if a text had found them"}
                parts: {type: array, maxItems: 100, items: {type: object, required: [id, quote], properties: {id: *text, quote: *words}}}
                also: *texts
                except: *texts
                hide: {type: string, description: "For /restore, a whole hide to undo, in place of a target"}
                preview: {type: string, description: "For /forget, the preview's; a 409, stale_preview, if more would now go"}
      responses: &selected
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Selection"}}}}
        4XX: *error
        5XX: *error
  /restore:
    post: {summary: Bring back what was hidden, parameters: *persona, requestBody: *target, responses: *selected}
  /forget:
    post: {summary: Erase for good, parameters: *confirmed, requestBody: *target, responses: *erased}

  /personas:
    get:
      summary: The personas
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [personas]
                properties: {personas: {type: array, items: &character {$ref: "#/components/schemas/Persona"}}}
        4XX: *error
        5XX: *error
  /personas/{name}:
    parameters: [{name: name, in: path, required: true, schema: *words, example: tutor}]
    put:
      summary: Add or change a persona
      requestBody:
        required: true
        content: {application/json: {schema: *character, example: {prompt: You are a patient tutor., temperature: 0.5}}}
      responses: {"200": {description: OK, content: {application/json: {schema: *character}}}, 4XX: *error, 5XX: *error}
    delete: {summary: Erase a persona and its memory, parameters: [*confirm], responses: *erased}
  /account:
    get:
      summary: Whose key this is
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [user, operator, scope, timezone]
                properties:
                  user: *text
                  operator: *flag
                  models: {type: array, items: *text, description: "Those that a question may choose, the default first"}
                  scope: &scope {enum: [full, chat], description: "chat cannot erase, export or manage anything"}
                  timezone: *zone
                  persona: {type: [string, "null"], description: The only one that this key reaches}
                  secrets: *flag
                  connector_url: {type: [string, "null"], description: Where an app connects to MCP by OAuth}
        4XX: *error
        5XX: *error
  /users:
    get:
      summary: All users, for the operator
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [users], properties: {users: *texts}}}}}
        4XX: *error
        5XX: *error
    post:
      summary: Invite a new user, for the operator. The code is for the link /app#CODE
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [name], properties: {name: {type: string}}}, example: {name: invited}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [user, code, expires_in]}}}}
        4XX: *error
        5XX: *error
  /users/{name}:
    delete:
      summary: Erase a user, with their memories, gist, keys and token
      parameters: [{name: name, in: path, required: true, schema: *words, example: mika}, *confirm]
      responses: *erased
  /keys:
    parameters: [&user {$ref: "#/components/parameters/user"}]
    get:
      summary: The user's keys, without their secrets
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [keys]
                properties:
                  keys:
                    type: array
                    items:
                      type: object
                      required: [id, label, created, scope, last_used, current]
                      properties:
                        scope: *scope
                        last_used: {type: [string, "null"], format: date-time}
                        current: {type: boolean, description: It made this request}
                        persona: {type: [string, "null"]}
                        secrets: *flag
                      additionalProperties: *text
        4XX: *error
        5XX: *error
    post:
      summary: Make a key, and the user if need be
      requestBody:
        content:
          application/json:
            example: {label: siri, scope: chat}
            schema:
              type: object
              properties:
                label: *text
                scope: *scope
                persona: {type: string, description: "Confines it to this persona, and to the scope chat"}
                secrets: {type: boolean, description: "Whether it sees secret notes; by default, unless it is confined"}
      responses:
        "200":
          description: The key, shown only this once
          content: {application/json: {schema: {type: object, required: [user, id, key, scope, persona, secrets]}}}
        4XX: *error
        5XX: *error
  /keys/{id}:
    put:
      summary: Rename a key
      parameters: [*id, *user]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [label], properties: {label: {type: string, pattern: \S, maxLength: 25}}}, example: {label: Kitchen tablet}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [id, label], properties: {id: *text, label: *text}}}}}
        4XX: *error
        5XX: *error
    delete:
      summary: Revoke a key
      parameters: [*id, *user]
      responses: &revoked
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [revoked], properties: {revoked: *text}}}}}
        4XX: *error
        5XX: *error
  /personas/{name}/copy:
    post:
      summary: Give a persona a copy of another's standing facts and instructions, but no secret ones
      parameters: [{name: name, in: path, required: true, example: tutor, schema: {type: string}}]
      requestBody:
        required: true
        content:
          application/json:
            example: {from: default}
            schema: {type: object, required: [from], properties: {from: {type: string}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [copied]}}}}
        4XX: *error
        5XX: *error
  /approval:
    get:
      summary: Say which app asks for access by OAuth, for the page that asks the person
      parameters:
        - name: request
          in: query
          required: true
          description: The query that the app sent to /authorize
          example: &app-request "response_type=code&client_id=https://chatgpt.com/oauth/client.json&code_challenge_method=S256&code_challenge=E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
          schema: {type: string}
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {type: object, required: [app, returns_to, verified]}}}
        4XX: *error
        5XX: *error
    post:
      summary: Allow that app into one persona, or refuse it
      requestBody:
        required: true
        content:
          application/json:
            example: {request: *app-request, allow: true, persona: tutor}
            schema:
              type: object
              required: [request]
              properties:
                request: {type: string}
                allow: {type: boolean}
                persona: {type: string}
                secrets: {type: boolean}
      responses:
        "200":
          description: Where to send the browser
          content: {application/json: {schema: {type: object, required: [location]}}}
        4XX: *error
        5XX: *error
  /usage:
    get:
      summary: Calls and tokens by day, user, persona and purpose
      parameters:
        - {name: days, in: query, schema: {type: integer, minimum: 1, maximum: 36500, default: 30}}
        - {name: all, in: query, description: Of all users; for the operator, schema: *flag}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [usage]
                properties:
                  usage:
                    type: array
                    items:
                      type: object
                      required: [day, user, persona, purpose, calls, input_tokens, output_tokens]
                      properties:
                        day: {type: string, format: date}
                        user: *text
                        persona: *text
                        purpose: {type: string, description: "ask, look_up, files, fold (summarizing), backlog (summarizing an import) or compact"}
                        cached_tokens: {type: integer, description: A part of input_tokens}
                      additionalProperties: *count
        4XX: *error
        5XX: *error
  /doctor:
    post:
      summary: Check the installation, with a few model calls
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [checks]
                properties:
                  checks:
                    type: array
                    items: {type: object, required: [name, ok, message], properties: {name: *text, ok: *flag, message: *text}}
        4XX: *error
        5XX: *error
  /doctor/stream:
    post:
      summary: Send two events, `pause` seconds apart, to show whether a stream's pieces reach the client apart
      responses:
        "200": {description: OK, content: {text/event-stream: {}}}
        4XX: *error
        5XX: *error

  /signin:
    post:
      summary: Make a code for the link /app#CODE
      parameters: [*user]
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: {type: object, required: [code, expires_in], properties: {code: *text, expires_in: *count}}
        4XX: *error
        5XX: *error
  /session:
    post:
      summary: Trade a code, or a full key, for the web page's cookie, which stands for a key beside the header X-Omoide
      security: []
      parameters: [{name: X-Omoide, in: header, required: true, schema: *text, example: "1"}]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [code], properties: {code: *text, device: *text}}, example: {code: CODE}}}
      responses:
        "200":
          description: OK
          headers: {Set-Cookie: {required: true, schema: *text}}
          content: {application/json: {schema: {type: object, required: [user], properties: {user: *text}}}}
        4XX: *error
        5XX: *error
    delete: {summary: Revoke the key that makes this request, responses: *revoked}
  /app:
    get:
      summary: The web page
      security: []
      responses: &page
        "200": {description: OK, content: {text/html: {}, text/javascript: {}, application/manifest+json: {}}}
        "304": {description: It has not changed}
        4XX: *error
        5XX: *error
  /app/{file}:
    get:
      summary: A file of the web page
      security: []
      parameters: [{name: file, in: path, required: true, schema: *words, example: main.js}]
      responses: *page
  /qr:
    post:
      summary: A text as a QR code, for the web page to draw
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [text], properties: {text: *text}}, example: {text: hello}}}
      responses:
        "200":
          description: Rows of 0 for light and 1 for dark
          content:
            application/json:
              schema: {type: object, required: [rows], properties: {rows: {type: array, items: {type: array, items: *count}}}}
        4XX: *error
        5XX: *error
  /changes:
    get:
      summary: A small reply that differs whenever the memory, a persona or the list of keys has changed
      parameters: [{$ref: "#/components/parameters/persona"}]
      responses:
        "200":
          description: Each number rises with any change, with a hide or an erase, and with an erase of everything
          content:
            application/json:
              schema:
                type: object
                required: [changed, forgotten, wiped, personas, keys]
                properties: {changed: *count, forgotten: *count, wiped: *count, personas: {type: array, items: *text}, keys: *text}
        4XX: *error
        5XX: *error

components:
  securitySchemes:
    key: {type: http, scheme: bearer, description: The key alone decides the user}
  parameters:
    persona: {name: persona, in: query, schema: {type: string, default: default}}
    user: {name: user, in: query, description: Only the operator may name another, schema: *text}
    after: {name: after, in: query, description: The last page's `next`, schema: *text}
    confirm: {name: confirm, in: query, description: Without it the reply is a preview, schema: *flag}
    id: {name: id, in: path, required: true, schema: *words, example: ID}
  responses:
    Error: {description: A failure, content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
    Erased:
      description: What goes, or would go
      content:
        application/json:
          schema:
            type: object
            allOf: [{$ref: "#/components/schemas/Selection"}]
            required: [erased, done, gist, out_of_reach]
            properties:
              preview: {type: string, description: To send back with `confirm`}
              erased: {type: boolean, description: No reader sees the text any more}
              done: {type: boolean, description: It has also been destroyed}
              gist: *gist
              out_of_reach: *texts
              also_in: {type: array, items: *text, description: The other personas that hold an erased text}
  schemas:
    Error:
      type: object
      required: [error, speech]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code: *words
            message: *words
            field: {type: string, description: The request's field that is at fault}
            limit: {type: number, description: The bound that was passed}
            reason:
              type: string
              description: >-
                A stable word for a more exact cause than the code. For a file: empty, file_too_large, too_many_pages,
                unpacks_hugely, damaged, locked, other_kind or expired. For a stale `base`: fact_changed or summary_changed
        speech: {type: string, minLength: 1, description: "A sentence to read aloud, in Japanese or English"}
    Answer:
      type: object
      required: [answer, speech, more, conversation, question_id, answer_id, receipts, sources, usage]
      properties:
        answer: *text
        speech: {type: string, description: "The answer without Markdown, URLs or emoji"}
        more: {type: boolean, description: The answer was cut short}
        pending: {type: boolean, description: "By voice: it is still being written. Repeat the request_id"}
        conversation: *text
        question_id: {type: [string, "null"], description: Null off the record}
        answer_id: {type: [string, "null"], description: Null if no answer was stored}
        indexing: {type: boolean, description: Older memories were out of reach while the index was built}
        queries: &queries {type: array, items: *text, description: What was looked up on the web}
        links: &links {type: array, items: {type: object, required: [title, url], properties: {title: *text, url: *text}}}
        receipts: &receipts {type: array, items: {$ref: "#/components/schemas/Receipt"}}
        sources: &sources
          type: array
          items:
            type: object
            required: [id, kind, content, at]
            description: "A message is its quoted part; on a repeat and in the history, its first 300 bytes"
            properties: {id: *text, kind: {enum: [user, assistant, fact, file]}, content: *text, at: *time}
        usage:
          type: object
          required: [model, input_tokens, output_tokens]
          properties: {model: *text, input_tokens: *count, output_tokens: *count}
    Receipt:
      type: object
      required: [id, kind, text, undoable]
      properties: {id: *text, kind: {enum: [hide, remember, undo]}, text: *text, undoable: *flag}
    Message:
      type: object
      description: A field that has its default is left out.
      required: [id, role, content, at]
      additionalProperties: false
      properties:
        id: *text
        role: {enum: [user, assistant, file]}
        content: *text
        at: *time
        origin: {enum: [chat, import, note, file], default: chat}
        name: *text
        files: {type: array, description: "In the history, a question's", items: {type: object, required: [id, name, type, size]}}
        file: {type: object, required: [id, name], description: "The file that it is, or whose text it holds"}
        media_type: *text
        pages: *count
        with_document: {type: boolean, description: An app sent it in one turn with other text}
        replaces: {type: string, description: The question that it was asked in place of}
        why: &why
          type: string
          description: >-
            In a reply of a hide or an erase, why it goes: named, holds_text, reply, earlier_wording, drawn_from, source,
            version, repeats, request or title
        app: {type: string, description: The label of the app that wrote it into the notes}
        reply_to: *text
        model: *text
        input_tokens: *count
        output_tokens: *count
        latency_ms: *count
        cut: *flag
        conversation: *text
        title: {type: string, description: In the history; that of its conversation}
        sources: *sources
        receipts: *receipts
        looked_up: {type: boolean, description: "Outside the history, `content` then ends with the queries and links"}
        queries: *queries
        links: *links
        rendered: {type: array, description: If it was asked for; an answer's Markdown as elements}
    Fact:
      type: object
      required: [id, text, at, sources, keywords, standing, until, ended, replaced_by]
      additionalProperties: false
      properties:
        id: {type: string, pattern: "^f[0-9a-f]{10}$"}
        text: *words
        at: *time
        sources: *texts
        keywords: *texts
        standing: {type: boolean, description: It is in every prompt}
        "on": {type: string, description: "The first day or time, by the clock of `zone`; or blank"}
        zone: {type: string, description: Blank for the reader's}
        repeat: {type: string, description: "An RRULE, or blank"}
        notify: {type: boolean, description: It is a reminder}
        snoozed: {type: [string, "null"], format: date-time}
        until: {type: [string, "null"], format: date}
        ended: {type: [string, "null"], format: date-time}
        replaced_by: *maybe
        restated: {type: [string, "null"], format: date-time, description: When it was last said again}
        quote: {type: string, description: The person's words that it came from}
        instruction: {type: boolean, description: The assistant is told to follow it}
        secret: &secret {type: boolean, description: The Gist shows only a placeholder}
        app: {type: string, description: "The label of the app that wrote it, until it is confirmed by a PUT"}
        review: {type: boolean, description: "It came from an import or an app, or was offered as an instruction, and has not been marked yet"}
        version: {type: string, description: The `base` for a change to it}
        why: *why
        said: {type: array, description: Only for a single fact; the latest messages that it was drawn from, items: {type: object}}
        versions:
          type: array
          description: Only for a single fact; each wording that it has had, oldest first
          items: {type: object, required: [text, at], properties: {text: *words, at: *time}}
    Line:
      type: object
      required: [id, text, author, secret]
      properties: {id: *text, text: *words, author: {enum: [person, model]}, secret: *secret}
    Upload:
      type: object
      required: [id, persona, state, piece_bytes, pieces, progress, found, imported, import, error]
      properties:
        state: {enum: [uploading, reading, ready, importing, done, failed]}
        piece_bytes: *count
        pieces: *count
        progress: {type: number, minimum: 0, maximum: 1}
        found:
          type: [object, "null"]
          description: While it is ready; what the file holds, and what will be skipped
          required: [source, conversations, messages, facts, lines, personas, instructions, from, to, skipped, unreadable]
        imported: *count
        known: {type: integer, description: Once it is done; the messages and facts that were not new}
        import: {type: [string, "null"], description: The id by which it is taken back}
        error: {type: [object, "null"], required: [code, message]}
    Selection:
      type: object
      description: What goes, up to 500 of each kind
      required: [messages, facts, count, summary]
      properties:
        hide: {type: [string, "null"], description: The id by which a hide is restored}
        messages: *messages
        parts: {type: array, items: {type: object, required: [id, message, content]}}
        facts: *facts
        lines: *lines
        titles: *texts
        title_ids: *texts
        maybe:
          type: array
          description: The best 50 things that stay, but may tell of it
          items:
            type: object
            required: [id, kind, content, words, why]
            properties:
              why:
                type: string
                description: source, question, same_source, attached, earlier_wording, shares_words, near_in_meaning or part_of_a_word
        maybe_count: *count
        partial: {type: integer, description: How many hold the text only as part of a word}
        count: {type: object, required: [messages, facts], additionalProperties: *count}
        summary: {type: boolean, description: A line of the summary goes}
    Gist:
      type: object
      required: [state, url, error]
      properties:
        state: {enum: [synced, pending, unlinked]}
        url: *maybe
        error: *maybe
        code: {enum: [token_refused, gist_missing, gist_public, github_unavailable, null]}
        exposed: {type: boolean, description: A secret or something hidden is in its history}
        lacked: {type: integer, description: How many lines were kept though a save lacked them}
    Tuning:
      type: object
      properties:
        max_tokens: *cap
        temperature: {type: number, minimum: 0, maximum: 2}
        top_p: {type: number, minimum: 0, maximum: 1}
        presence_penalty: &penalty {type: number, minimum: -2, maximum: 2}
        frequency_penalty: *penalty
    Persona:
      type: object
      allOf: [{$ref: "#/components/schemas/Tuning"}]
      description: Without a prompt, a new persona has omoide's own, and one that exists changes only in what is given.
      properties:
        look_up: {type: boolean, default: true, description: "Whether it may search the web, where the provider can"}
        name: {type: string, readOnly: true, description: In lower case; it never changes}
        title: {type: string, description: "What it is called: the name with its capitals, or a new one"}
        id: {type: string, readOnly: true, description: Differs when a persona of this name is made again}
        version: {type: string, readOnly: true}
        base: {type: string, writeOnly: true, description: 'The version that was read, or "new"; any other is a 409'}
        prompt: *text
        model: *text
    Completion:
      type: object
      required: [id, object, created, model, choices, usage]
      properties:
        object: {const: chat.completion}
        choices:
          type: array
          items:
            type: object
            required: [index, message, finish_reason]
            properties:
              message: {type: object, required: [role, content], properties: {tool_calls: {type: array, items: *call}}}
              finish_reason: {enum: [stop, length, tool_calls]}
        receipts: {type: array, description: "As in /ask, if there are any", items: {type: object, required: [id, kind, text]}}
        usage: {type: object, required: [prompt_tokens, completion_tokens, total_tokens], additionalProperties: *count}
    RpcReply:
      type: object
      required: [jsonrpc, id]
      oneOf: [{required: [result]}, {required: [error]}]
      properties: {result: {type: object}, error: {type: object, required: [code, message]}}
