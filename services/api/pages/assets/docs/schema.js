import { h } from '../dom.js';

/** How deep fields are unfolded; it also ends the descent into a recursive schema. */
const MAX_DEPTH = 5;

/** Text in which `backticks` mark code. */
export function prose(text = '') {
  return text.split('`').map((part, index) => (index % 2 ? h('code', {}, part) : part));
}

/** Reads the schemas of one OpenAPI document. */
export class SchemaReader {
  constructor(spec) {
    this.spec = spec;
  }

  resolve(node = {}) {
    const steps = node.$ref?.split('/').slice(1);
    return steps ? { ...steps.reduce((at, step) => at[step], this.spec), ...node } : node;
  }

  choicesOf(schema) {
    return schema.oneOf ?? schema.anyOf ?? [];
  }

  typeOf(node, depth = 0) {
    const schema = this.resolve(node);
    if (depth > MAX_DEPTH) return '…';
    const values = 'const' in schema ? [schema.const] : schema.enum;
    if (values) return values.map((value) => JSON.stringify(value)).join(' | ');
    if (schema.title) return schema.title;
    const choices = this.choicesOf(schema).map((choice) => this.typeOf(choice, depth + 1));
    if (choices.length > 0) return choices.join(' | ');
    if (schema.type === 'array') return `array of ${this.typeOf(schema.items, depth + 1)}`;
    const { minimum, maximum } = schema;
    const bounds = (minimum ?? maximum) === undefined ? '' : ` ${minimum ?? ''}…${maximum ?? ''}`;
    return [schema.format ?? schema.type ?? 'any'].flat().join(' | ') + bounds;
  }

  field({ name, schema: node, required, description, in: where }, depth = 0) {
    const schema = this.resolve(node);
    return h(
      'li',
      {},
      h('code.field', {}, name),
      h('code.quiet', {}, this.typeOf(schema)),
      where && h('span.pill.plain', {}, where),
      required && h('span.required', {}, 'required'),
      'default' in schema && h('code.quiet', {}, `= ${JSON.stringify(schema.default)}`),
      h('p.quiet', {}, prose(description ?? schema.description)),
      this.fields(schema, depth + 1),
    );
  }

  fields(node, depth = 0) {
    const schema = this.resolve(node);
    if (depth > MAX_DEPTH) return undefined;
    if (schema.items) return this.fields(schema.items, depth + 1);
    const own = Object.entries(schema.properties ?? {}).map(([name, each]) =>
      this.field({ name, schema: each, required: schema.required?.includes(name) }, depth),
    );
    const choices = this.choicesOf(schema).map((choice) => {
      const fields = this.resolve(choice).properties && this.fields(choice, depth + 1);
      return fields && h('details', {}, h('summary', {}, this.typeOf(choice)), fields);
    });
    return [own.length > 0 && h('ul', {}, own), choices];
  }

  /** The least value that has the schema's shape. */
  example(node, name, depth = 0) {
    const schema = this.resolve(node);
    const [given] = [schema.const, schema.examples?.[0], schema.enum?.[0]].filter(
      (value) => value !== undefined,
    );
    if (given !== undefined || depth > MAX_DEPTH) return given;
    const [choice] = this.choicesOf(schema);
    if (choice) return this.example(choice, name, depth + 1);
    const [type] = [schema.type].flat();
    if (type === 'integer' || type === 'number') return Math.max(schema.minimum ?? 1, 1);
    if (type === 'array') return [this.example(schema.items, name, depth + 1)];
    if (type === 'boolean') return true;
    if (type !== 'object') return `<${name}>`;
    const fill = (field) => [field, this.example(schema.properties?.[field], field, depth + 1)];
    return Object.fromEntries((schema.required ?? []).map(fill));
  }
}
