import { z } from 'zod';
import type { Route } from '../../model/api/route.ts';
import { filterSchema } from '../../model/filter.ts';
import type { JsonObject } from '../../model/json.ts';

const FILTER_NOTE =
  'Other query parameters filter the traces. Nested keys are joined with dots: `metadata.tenant=acme`, ' +
  '`duration.min=2000`, `score.faithfulness.max=0.5`, `feedback.thumbs.passed=false`.';

/** The OpenAPI 3.1 document of some routes. */
export function openApiDocument(routes: Record<string, Route>, version: string): object {
  const schemas: JsonObject = {};
  const convert = (schema: z.ZodType, io: 'input' | 'output'): JsonObject => {
    const text = JSON.stringify(z.toJSONSchema(schema, { io, unrepresentable: 'any' }));
    const { $schema: _dialect, $defs, ...converted } = JSON.parse(text.replaceAll('#/$defs/', '#/components/schemas/'));
    Object.assign(schemas, $defs);
    return converted;
  };
  const content = (schema: z.ZodType | 'file', io: 'input' | 'output'): object =>
    schema === 'file' ? { 'application/octet-stream': {} } : { 'application/json': { schema: convert(schema, io) } };
  const parameters = (place: string, shape: Record<string, z.ZodType> = {}): object[] =>
    Object.entries(shape)
      .map(([name, schema]) => ({ name, in: place, required: !schema.isOptional(), schema: convert(schema, 'input') }))
      .filter(({ schema }) => schema.type !== 'object');

  const paths: Record<string, Record<string, object>> = {};
  for (const [operationId, route] of Object.entries(routes)) {
    const path = route.path.replace(/:(\w+)/g, '{$1}');
    const operation = {
      operationId,
      summary: route.summary,
      description: `Needs the role \`${route.role}\`. ${route.filter ? FILTER_NOTE : ''}`.trim(),
      parameters: [
        ...parameters('path', route.params?.shape),
        ...parameters('query', route.query?.shape),
        ...parameters('query', route.filter && filterSchema.shape),
      ],
      requestBody: route.body && { required: true, content: content(route.body, 'input') },
      responses: {
        200: { description: 'Success', content: content(route.response, 'output') },
        default: { description: 'Failure', content: content(z.object({ error: z.string() }), 'output') },
      },
    };
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operation };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'tracegrade', version },
    security: [{ key: [] }],
    paths,
    components: { schemas, securitySchemes: { key: { type: 'http', scheme: 'bearer' } } },
  };
}
