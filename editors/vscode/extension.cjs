// Starts `stackmark dap`, and gives commands to the requests that the protocol has no button for.
'use strict';

const { execFile } = require('node:child_process');
const { createRequire } = require('node:module');
const path = require('node:path');
const { promisify } = require('node:util');
const vscode = require('vscode');

const TYPE = 'stackmark';

/**
 * An entry of the response to `stackmark/executions`.
 * @typedef {{ number: number, title: string, test?: string, cause?: number, mapped: boolean, current: boolean }}
 *   Execution
 */

/**
 * The program of the npm package `stackmark`, if the project has installed it.
 * @param {vscode.WorkspaceFolder} folder
 * @returns {string | undefined}
 */
function installedIn(folder) {
  const requireThere = createRequire(path.join(folder.uri.fsPath, 'package.json'));
  try {
    return requireThere('stackmark/binary.cjs').findBinary();
  } catch {
    return undefined;
  }
}

/** @type {vscode.DebugAdapterDescriptorFactory} */
const adapter = {
  async createDebugAdapterDescriptor(session) {
    const folder = session.workspaceFolder;
    const setting = vscode.workspace.getConfiguration(TYPE, folder).get('path', '');
    const program = setting || (folder && installedIn(folder)) || 'stackmark';
    try {
      await promisify(execFile)(program, ['--version']);
    } catch (cause) {
      throw new Error(`Cannot run "${program}". Install Stackmark, or set stackmark.path to it.`, { cause });
    }
    return new vscode.DebugAdapterExecutable(program, ['dap']);
  },
};

/** @type {vscode.DebugConfigurationProvider} */
const configurations = {
  resolveDebugConfiguration(folder, configuration) {
    const cwd = folder?.uri.fsPath;
    // A project with no launch.json gives an empty configuration.
    const open = { type: TYPE, request: 'launch', name: 'Debug this file', program: '${file}', stopOnEntry: true };
    return { cwd, ...(configuration.type ? configuration : { ...open, ...configuration }) };
  },
};

/**
 * What the menu of a variable passes to a command.
 * @typedef {{ variable?: { evaluateName?: string } }} Subject
 */

/** @type {Record<string, (session: vscode.DebugSession, subject?: Subject) => Thenable<unknown>>} */
const commands = {
  stepBackIn: (session) => session.customRequest('stackmark/stepBackIn'),
  stepBackOut: (session) => session.customRequest('stackmark/stepBackOut'),
  followMessage: (session) => session.customRequest('stackmark/followMessage'),
  returnToSender: (session) => session.customRequest('stackmark/returnToSender'),

  async origin(session, subject) {
    const expression = subject?.variable?.evaluateName ?? (await vscode.window.showInputBox({ title: 'Origin of' }));
    const item = vscode.debug.activeStackItem;
    const frameId = item && 'frameId' in item ? item.frameId : undefined;
    return expression && session.customRequest('stackmark/origin', { expression, frameId });
  },

  async stepBy(session) {
    const stepBy = await vscode.window.showQuickPick(['line', 'expression'], { title: 'Step by' });
    return stepBy && session.customRequest('stackmark/stepBy', { stepBy });
  },

  async openExecution(session) {
    /** @type {{ executions: Execution[] }} */
    const { executions } = await session.customRequest('stackmark/executions');
    const items = executions
      .filter((execution) => execution.mapped)
      .map(({ number, title, test, cause, current }) => ({
        number,
        label: `#${number} ${title}`,
        description: [cause && `sent by #${cause}`, current && 'open now'].filter(Boolean).join(', '),
        detail: test,
      }));
    const picked = await vscode.window.showQuickPick(items, { title: 'Open execution', matchOnDetail: true });
    return picked && session.customRequest('stackmark/openExecution', { execution: picked.number });
  },
};

/** @param {vscode.ExtensionContext} context */
function activate(context) {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, adapter),
    vscode.debug.registerDebugConfigurationProvider(TYPE, configurations),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`${TYPE}.${name}`, (/** @type {Subject | undefined} */ subject) => {
        const session = vscode.debug.activeDebugSession;
        return session?.type === TYPE ? run(session, subject) : undefined;
      }),
    ),
  );
}

module.exports = { activate };
