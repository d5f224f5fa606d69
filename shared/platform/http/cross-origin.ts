import type { ServerResponse } from 'node:http';

/** Lets the scripts of any site read the answer, a refusal too. Only for a route that takes no key. */
export function allowAnyOrigin(response: ServerResponse): void {
  response.setHeader('Access-Control-Allow-Origin', '*');
  response.setHeader('Access-Control-Expose-Headers', 'Retry-After');
}

/** A browser asks first if a script adds a header, as libraries for EventSource do. */
export function answerPreflight(_request: unknown, response: ServerResponse): void {
  allowAnyOrigin(response);
  const allowed = { 'Access-Control-Allow-Headers': '*', 'Access-Control-Max-Age': '86400' };
  response.writeHead(204, { ...allowed, 'Access-Control-Allow-Methods': 'GET' }).end();
}
