/** Headings and locations are compared in this form: without case, spaces and punctuation. */
export function plain(name: string): string {
  const bare = name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
  return bare || name;
}
