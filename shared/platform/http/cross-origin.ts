import type { ErrorRequestHandler, RequestHandler } from 'express';

/** Lets the scripts of any site read an answer. Use it only for a route that takes no API key. */
export const ANY_ORIGIN = { 'Access-Control-Allow-Origin': '*' };

/** A page must be able to read a refusal too, and when to try again. */
export const shareRefusal: ErrorRequestHandler = (error, _request, response, next) => {
  response.set({ ...ANY_ORIGIN, 'Access-Control-Expose-Headers': 'Retry-After' });
  next(error);
};

/** A browser asks first if a script adds a header, as libraries for EventSource do. */
export const answerPreflight: RequestHandler = (_request, response) => {
  const allowed = {
    'Access-Control-Allow-Methods': 'GET',
    'Access-Control-Allow-Headers': '*',
    'Access-Control-Max-Age': '86400',
  };
  response.writeHead(204, { ...ANY_ORIGIN, ...allowed }).end();
};
