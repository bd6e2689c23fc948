controller: {}
speaker: {}
