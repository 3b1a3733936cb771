# yaml-language-server: $schema=team.schema.json
# Un equipo que investiga y escribe. `hardwall build` convierte este archivo en workflows de n8n.
version: 1

name: Contenido # Encabeza el nombre de cada workflow. Otro nombre es otro equipo en n8n.
about: Un blog sobre la historia de las cosas cotidianas. # Se le dice a cada agente.
language: es # El de los prompts: en o es.
# answer_language: catalán # Cualquier idioma. Por defecto, el del mensaje.

trigger: # Para dar tú cada encargo, cambia estas líneas por "trigger: chat".
  type: schedule
  cron: "0 9 * * 1" # Los lunes a las 9:00.
  message: Escribe un artículo sobre algo inventado en {{ $now.setLocale('es').toFormat('MMMM') }}.
# Copia en un archivo el nodo que publica o envía el artículo. Lo lee en {{ $json.output }}.
# deliver: publicar.json
# Si queda algo sin hacer, no se entrega nada y la ejecución falla. Para enterarte:
# error_workflow: <el id de su URL>

# Lo que corta un bucle y comprueba cada respuesta:
#   python  Un workflow guardián. Sirve en n8n Cloud. Los especialistas son sub-workflows.
#   guard   Los nodos Guard. Necesita n8n-nodes-hardwall en un n8n propio.
#   prompt  Solo los prompts, así que vale mientras los modelos obedezcan.
enforcement: python
timeout: 900 # Segundos para un artículo.

# Para cada agente que no tenga modelo propio.
model:
  provider: openai # O anthropic, gemini, ollama, o compatible con una url.
  name: gpt-5-mini
  credential: OpenAI account # Su nombre en n8n. Nunca escribas una clave en este archivo.

orchestrator:
  name: Editor
  instructions: Llama primero a Investigador. Luego llama a Redactor con el tema y todos los datos.
  must_call: [Investigador, Redactor] # Si alguno no hace su parte, no se entrega nada.
  pass_on: Redactor # Su artículo se entrega entero. Ningún modelo tiene que copiarlo.

specialists:
  - name: Investigador
    scope: El primer paso de todo artículo, que es buscar los datos.
    not_for: Escribir el artículo, que corresponde a Redactor.
    procedure:
      - Busca el tema.
      - Enumera hasta diez datos, con sus fechas y sus nombres.
    answer: text
    must_call: [Wikipedia] # Hasta que se ejecute, no se da por buena su respuesta.
    max_iterations: 6 # Llamadas al modelo para una tarea.
    tools:
      # Aquí vale cualquier herramienta que copies del lienzo, también un vector store.
      - node: { name: Wikipedia, type: "@n8n/n8n-nodes-langchain.toolWikipedia", typeVersion: 1 }

  - name: Redactor
    scope: Escribir un artículo, después de que Investigador encuentre los datos.
    not_for: Buscar datos, que corresponde a Investigador.
    procedure:
      - Escribe unas 900 palabras en Markdown, con un título.
      - Usa todos los datos de tu tarea, con sus fechas y nombres, y ninguno más.
    answer: text
    required: # Al tener su propio campo, los datos no se quedan fuera de su tarea.
      datos: El resultado de tu llamada a Investigador, palabra por palabra.
