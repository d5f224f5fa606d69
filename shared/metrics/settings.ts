import { listenVariables, variables } from '../settings/settings';
import { count, variable } from '../settings/variables';

export const metricsVariables = {
  metricsKeys: variable('KEYLANE_METRICS_KEYS', variables.adminKeys.schema),
};

export const workerListenVariables = {
  host: listenVariables.host,
  // Any free port, so that workers collide neither with each other nor with an API.
  port: variable('KEYLANE_WORKER_PORT', count(0, 65_535).default(0)),
};
