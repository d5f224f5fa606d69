module.exports = () => globalThis.sharedStores.stop();
