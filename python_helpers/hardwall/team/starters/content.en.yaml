# yaml-language-server: $schema=team.schema.json
# A team that researches and writes. `hardwall build` turns this file into n8n workflows.
version: 1

name: Content # Starts each workflow's name. A new name is a new team in n8n.
about: A blog on the history of everyday things. # Every agent is told this.
language: en # Of the prompts: en or es.
# answer_language: French # Any language. By default, that of the message.

trigger: # To give each brief yourself, replace these lines with "trigger: chat".
  type: schedule
  cron: "0 9 * * 1" # Mondays at 9:00.
  message: Write an article on an everyday thing that was invented in {{ $now.toFormat('MMMM') }}.
# Copy the node that publishes or sends the article into a file. It reads {{ $json.output }}.
# deliver: publish.json
# If work is left undone, nothing is delivered and the run fails. To hear of it:
# error_workflow: <the id in its URL>

# What ends a loop and checks each reply:
#   python  A guard workflow of built-in nodes. Runs on n8n Cloud. Specialists are sub-workflows.
#   guard   The guard nodes. Needs n8n-nodes-hardwall on a self-hosted n8n.
#   prompt  Only the prompts, so it holds only while the models obey.
enforcement: python
timeout: 900 # Seconds for one article.

# For every agent that has no model of its own.
model:
  provider: openai # Or anthropic, gemini, ollama, or compatible with a url.
  name: gpt-5-mini
  credential: OpenAI account # Its name in n8n. Never write a key in this file.

orchestrator:
  name: Editor
  instructions: First call Researcher. Then call Writer with the subject and all the facts.
  must_call: [Researcher, Writer] # Unless both have done their part, nothing is delivered.
  pass_on: Writer # Its article is delivered whole. No model has to copy it.

specialists:
  - name: Researcher
    scope: The first step of every article, which is to find the facts.
    not_for: Writing the article, which belongs to Writer.
    procedure:
      - Look the subject up.
      - List up to ten facts, with their dates and names.
    answer: text
    must_call: [Wikipedia] # Until this has run, its answer is not believed.
    max_iterations: 6 # Model calls for one task.
    tools:
      # Any tool that you copy from the canvas works here, a vector store too.
      - node: { name: Wikipedia, type: "@n8n/n8n-nodes-langchain.toolWikipedia", typeVersion: 1 }

  - name: Writer
    scope: Writing an article, after Researcher has found the facts.
    not_for: Finding facts, which belongs to Researcher.
    procedure:
      - Write about 900 words in Markdown, with a title.
      - Use every fact in your task, with its dates and names, and no others.
    answer: text
    required: # As a field of their own, the facts are not left out of its task.
      facts: The result of your call to Researcher, word for word.
