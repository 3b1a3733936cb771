# yaml-language-server: $schema=team.schema.json
# Un orquestador y sus especialistas. `hardwall build` convierte este archivo en workflows de n8n.
version: 1

name: Soporte # Encabeza el nombre de cada workflow. Otro nombre es otro equipo en n8n.
about: Una tienda en línea. # Se le dice a cada agente.
language: es # El de los prompts: en o es. Se responde en el idioma del mensaje.
trigger: chat # O webhook, schedule, sub_workflow, o cualquier trigger que copies del lienzo.

# Lo que corta un bucle y comprueba cada respuesta:
#   python  Un workflow guardián. Sirve en n8n Cloud. Los especialistas son sub-workflows.
#   guard   Los nodos Guard. Necesita n8n-nodes-hardwall en un n8n propio.
#   prompt  Solo los prompts, así que vale mientras los modelos obedezcan.
enforcement: python
max_attempts: 2 # Cuántos especialistas pueden rechazar un tema.
timeout: 300 # Segundos para un mensaje.
# Si queda algo sin hacer, se le dice al cliente. Para avisar a una persona, copia un nodo:
# needs_attention: { notify: slack.json }

# Para cada agente que no tenga modelo propio.
model:
  provider: openai # O anthropic, gemini, ollama, o compatible con una url.
  name: gpt-5-mini
  credential: OpenAI account # Su nombre en n8n. Nunca escribas una clave en este archivo.

orchestrator:
  name: Triaje
  memory: simple # O postgres, que sobrevive a un reinicio.
  instructions: Sé amable y breve.
  # fallback: Lo que lee el cliente si el orquestador falla o llega a su límite.

specialists:
  - name: Cobros
    # mechanism: sub_workflow # O agent_tool, salvo con python.
    scope: Cargos, pagos y reembolsos, como qué se cobró por un pedido.
    not_for: Las entregas, que corresponden a Pedidos.
    procedure:
      - Llama siempre primero a Listar_Cargos, con el número de pedido.
      - Si hay dos cargos idénticos, reembolsa el segundo. Otro reembolso necesita a una persona.
    answer: text # Con sus palabras. Con un buen modelo, contract añade un status y datos validados.
    required: # Si faltan, se le piden al cliente.
      order_id: El número del pedido.
    must_call: [Listar Cargos] # Hasta que se ejecute, no se da por buena su respuesta.
    max_iterations: 5 # Llamadas al modelo para una tarea.
    tools:
      - name: Listar Cargos
        description: Lista los cargos de un pedido. No cambia nada.
        arguments:
          order_id: El número del pedido.
        http:
          url: https://shop.example.com/orders/{order_id}/charges
          # credential: { type: bearer, name: API de la tienda }
      - name: Reembolsar Cargo
        description: Reembolsa un cargo entero y devuelve el id del reembolso.
        arguments: # Los que no están en la URL van en el cuerpo.
          charge_id: Un charge_id que dio Listar_Cargos. Nunca un número de pedido.
        http:
          method: POST
          url: https://shop.example.com/refunds

  - name: Pedidos
    scope: Las entregas, como dónde está un paquete y cuándo llega.
    not_for: El dinero, que corresponde a Cobros.
    procedure:
      - Rastrea el pedido e informa de cuándo llega.
      - Un paquete perdido o dañado necesita a una persona.
    answer: text
    required:
      order_id: El número del pedido.
    must_call: [Rastrear Pedido]
    tools:
      - name: Rastrear Pedido
        description: Dice dónde está un pedido. No cambia nada.
        arguments:
          order_id: El número del pedido.
        http:
          url: https://shop.example.com/orders/{order_id}
      # Una herramienta también puede ser un workflow tuyo, o una que copies del lienzo:
      # - { name: Abrir Ticket, description: Abre un ticket., workflow: <el id de su URL> }
      # - node: tools/buscar.json

# Casos que dos especialistas podrían reclamar, o rechazar los dos.
rulings:
  - case: Un gasto de envío mal cobrado.
    owner: Cobros
