export { default } from '../traces/page.tsx';
