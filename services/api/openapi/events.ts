import { z } from 'zod';
import type { Feature } from '../../../shared/engine/deployment/feature';
import { eventView } from '../../../shared/features/events/schemas';
import type { JsonSchema, Schemas } from './schemas';

const WEBHOOK_HEADERS = {
  'webhook-id': 'The same in every retry and replay. Use it to drop repeats.',
  'webhook-timestamp': 'When this try was sent, in seconds since 1970.',
  'webhook-signature': 'One signature for each secret, as Standard Webhooks defines it.',
};

const WEBHOOK_ANSWERS = {
  '2XX': { description: 'The event has been taken.' },
  410: { description: 'The delivery fails at once, and is not tried again.' },
  default: { description: 'It is tried again, after `Retry-After` if the answer has that.' },
};

function webhook(type: string, summary: string, schema: JsonSchema): object {
  const parameters = Object.entries(WEBHOOK_HEADERS).map(([name, description]) => ({
    name,
    in: 'header',
    required: true,
    description,
    schema: { type: 'string' },
  }));
  return {
    post: {
      operationId: `on-${type}`,
      summary,
      tags: ['webhooks'],
      security: [],
      parameters,
      requestBody: { required: true, content: { 'application/json': { schema } } },
      responses: WEBHOOK_ANSWERS,
    },
  };
}

/**
 * Names a schema for each type of event that a feature declares, and gives their webhooks. Call it
 * after the routes have been described, since it replaces their plain `Event`.
 */
export function describeEvents(features: readonly Feature[], schemas: Schemas): object | undefined {
  if (!schemas.named.Event) return undefined;
  const declared = features.flatMap(({ events = {} }) => Object.entries(events));
  const described = declared.map(([type, { summary, data }]) => {
    const event = eventView.extend({
      type: z.literal(type).describe(`${summary}.`),
      data: data.describe('What it is about.').meta({ title: data.meta()?.title }),
    });
    return { type, summary, schema: schemas.add('event', type, schemas.reply(event)) };
  });
  const known = schemas.add('event', 'known', {
    description: 'An event of a built-in type. Its `type` says what its `data` has.',
    oneOf: described.map(({ schema }) => schema),
  });
  const other = schemas.add('event', 'other', {
    ...schemas.named.Event,
    description: 'An event of one of your own operations, or one whose `data` was left out.',
    not: {
      type: 'object',
      properties: {
        type: { description: 'A built-in type.', enum: declared.map(([type]) => type) },
        data: { description: 'With its data.', type: 'object', additionalProperties: true },
      },
      additionalProperties: true,
    },
  });
  schemas.named.Event = { title: 'Event', anyOf: [known, other] };
  if (!features.some(({ name }) => name === 'webhooks')) return undefined;
  return Object.fromEntries(
    described.map(({ type, summary, schema }) => [type, webhook(type, summary, schema)]),
  );
}
