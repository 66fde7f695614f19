// The bot as release 1.5.0 has it, for the config to name as a target.
import { RELEASES, simulation } from './simulation.ts';

simulation.release = RELEASES.worse;

export { answerQuestion } from './flows.ts';
