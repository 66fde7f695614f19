import type { ToolDeclaration } from '../../model/eval-case.ts';
import type { Json } from '../../model/json.ts';
import { asList, asObject, asText, structured } from './values.ts';

/** Reads the tools offered to a model. A vendor's built-in tool, which has no name, is named by its type. */
export function readTools(value: Json | undefined): ToolDeclaration[] {
  return asList(structured(value)).flatMap((item) => {
    const entry = asObject(structured(item));
    const group = entry.functionDeclarations ?? entry.function_declarations;
    if (Array.isArray(group)) return readTools(group);

    const tool = asObject(entry.function ?? entry.toolSpec ?? entry);
    const name = asText(tool.name ?? tool.type);
    if (!name) return [];
    const description = asText(tool.description);
    const schema = structured(
      tool.parameters ??
        tool.input_schema ??
        tool.inputSchema ??
        tool.parametersJsonSchema ??
        tool.parameters_json_schema ??
        tool.arguments,
    );
    // Bedrock puts the schema under `json`.
    const parameters = asObject(schema).json ?? schema;
    return [{ name, ...(description && { description }), ...(parameters ? { parameters } : {}) }];
  });
}
