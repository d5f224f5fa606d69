export const shopFunctions = ``;
