openapi: 3.0.3
info: { title: Shop }
servers: [{ url: "http://{host}/v1", variables: { host: { default: "127.0.0.1:1" } } }]
security: [{ token: [] }]
paths:
  /orders:
    get:
      security: [{ key: [] }]
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 50 } }
        - { name: X-Trace, in: header, required: true, schema: { type: string, maxLength: 16 } }
    post:
      requestBody: { content: { application/json: { schema: &order { $ref: "#/components/schemas/Order" } } } }
      responses: { "201": { content: { application/json: { schema: *order } } } }
  /orders/{id}:
    parameters: [{ name: id, in: path, required: true, example: 3, schema: { type: integer, minimum: 1 } }]
    delete: { responses: { "204": {} } }
    put:
      requestBody:
        content:
          multipart/form-data:
            schema: { required: [file], properties: { file: { type: string, format: binary, maxLength: 99 } } }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
    key: { type: apiKey, in: header, name: X-Key }
  schemas:
    Order:
      required: [email, lines, state]
      properties:
        id: { type: integer, readOnly: true }
        email: { type: string, format: email, maxLength: 80 }
        state: { enum: [open, paid] }
        price: { type: number, minimum: 0, exclusiveMinimum: true, maximum: 9.5, multipleOf: 0.25 }
        parent: { $ref: "#/components/schemas/Order" }
        lines: { type: array, minItems: 1, maxItems: 5, uniqueItems: true, items: { type: string, minLength: 2 } }
