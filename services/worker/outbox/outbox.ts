import type { SettledBatch } from '../../../shared/deployment/activity';
import type { Deployment } from '../../../shared/deployment/deployment';
import type { Stoppable } from '../../../shared/pacing/repeat';
import { Courier } from './courier';
import { destinationsOf } from './destinations';

/** Delivers the outbox. With no provider and no webhook set up, it does nothing at all. */
export function startOutbox(deployment: Deployment): Stoppable {
  const { activity, settings } = deployment;
  const couriers = destinationsOf(settings).map((each) => new Courier(deployment, each));
  const wakeConcerned = (batch: SettledBatch): void => {
    for (const courier of couriers) if (courier.destination.concerns(batch)) courier.wake();
  };
  activity.on('settled', wakeConcerned);
  return {
    async stop() {
      activity.off('settled', wakeConcerned);
      await Promise.all(couriers.map((courier) => courier.stop()));
    },
  };
}
