export const eventFunctions = ``;
