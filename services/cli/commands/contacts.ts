import { Command } from 'commander';

export const contactsCommand = new Command('contacts');
