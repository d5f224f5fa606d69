#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { apiCommand } from './commands/api';
import { auditCommand } from './commands/audit';
import { bindCommand } from './commands/bind';
import { checkCommand } from './commands/check';
import { contactsCommand } from './commands/contacts';
import { demoCommand } from './commands/demo';
import { devCommand } from './commands/dev';
import { drawCommand } from './commands/draw';
import { drillCommand } from './commands/drill';
import { itemsCommand } from './commands/items';
import { lanesCommand } from './commands/lanes';
import { migrateCommand } from './commands/migrate';
import { workerCommand } from './commands/worker';
import { keepNewObjectsYoung, limitGarbage } from './heap';

limitGarbage();
keepNewObjectsYoung();

const manifest = readFileSync(require.resolve('keylane/package.json'), 'utf8');
const { version, description } = JSON.parse(manifest) as Record<'version' | 'description', string>;

void new Command('keylane')
  .description(description)
  .version(version)
  .showHelpAfterError('Add --help to see how it is used.')
  .addCommand(devCommand)
  .addCommand(migrateCommand)
  .addCommand(checkCommand)
  .addCommand(bindCommand)
  .addCommand(apiCommand)
  .addCommand(workerCommand)
  .addCommand(lanesCommand)
  .addCommand(itemsCommand)
  .addCommand(drawCommand)
  .addCommand(contactsCommand)
  .addCommand(auditCommand)
  .addCommand(demoCommand)
  .addCommand(drillCommand)
  .parseAsync();
