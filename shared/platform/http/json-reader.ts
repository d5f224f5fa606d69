import { isUtf8 } from 'node:buffer';
import type { RequestHandler } from 'express';
import express from 'express';
import { invalid } from '../input/problem';
import { MAX_BODY_BYTES } from './body';

/** Decoding would turn every bad byte into U+FFFD, and so make different names the same. */
function assertUtf8Query(url: string): void {
  for (const parameter of url.slice(url.indexOf('?') + 1).split('&')) {
    const escapes = parameter.match(/(%[\da-f]{2})+/gi) ?? [];
    if (!escapes.every((run) => isUtf8(Buffer.from(run.replaceAll('%', ''), 'hex')))) {
      throw invalid(parameter.split('=')[0] as string, 'is not valid UTF-8');
    }
  }
}

export function jsonReader(maxBytes = MAX_BODY_BYTES): RequestHandler {
  const parseJson = express.json({
    limit: maxBytes,
    strict: false,
    verify(_request, _response, bytes, charset) {
      if (charset === 'utf-8' && !isUtf8(bytes)) throw invalid('body', 'is not valid UTF-8');
    },
  });
  return (request, response, next) => {
    if (request.url.includes('?')) assertUtf8Query(request.url);
    parseJson(request, response, next);
  };
}

export const readJson: RequestHandler = jsonReader();
