import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  logLevel: 'warn',
  // The server puts a fresh nonce in its place.
  html: { cspNonce: 'CSP_NONCE' },
  build: {
    outDir: '../dist/dashboard',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    license: true,
    chunkSizeWarningLimit: 800,
  },
  server: { proxy: { '^/(api/|image-frame)': 'http://localhost:4318' } },
});
