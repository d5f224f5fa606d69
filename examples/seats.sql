create table seat_bookings (
  show text not null,
  seat text not null,
  user_id text not null,
  job_id uuid not null,
  primary key (show, seat)
);
