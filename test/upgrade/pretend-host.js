// Each process of a release loads this first, so that it seems to run on another host.
const os = require('node:os');

// A process puts the host's name in its id, and a fixture must not name the machine that made it.
os.hostname = () => 'release';

// The releases take the time of a request and of its envelope from Date.now.
const { now } = Date;
const aheadMs = Number(process.env.CLOCK_AHEAD_MS ?? 0);
Date.now = () => now() + aheadMs;
