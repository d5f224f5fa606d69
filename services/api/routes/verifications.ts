import type { ApiContext, Endpoint } from '../http/endpoint';

export const verificationEndpoints: (api: ApiContext) => Endpoint[] = () => [];
