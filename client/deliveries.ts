export type DeliveryStatus = 'queued' | 'sent' | 'failed' | 'expired';

export interface Delivery {
  id: string;
  kind: 'email' | 'sms' | 'webhook';
  target: string;
  jobId: string;
  status: DeliveryStatus;
  attempts: number;
  error: string | null;
  createdAt: string;
  finishedAt: string | null;
}
