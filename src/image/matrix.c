/* Products and inverses of 3x3 matrices. */
#include "image/matrix.h"

#include <math.h>

dr_matrix dr_matrix_then(dr_matrix first, dr_matrix second) {
    dr_matrix product = {{{0}}};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            for (int k = 0; k < 3; k++) product.rows[row][column] += second.rows[row][k] * first.rows[k][column];
    return product;
}

static double cofactor(const dr_matrix *m, int row, int column) {
    const double *upper = m->rows[(row + 1) % 3], *lower = m->rows[(row + 2) % 3];
    return upper[(column + 1) % 3] * lower[(column + 2) % 3] - upper[(column + 2) % 3] * lower[(column + 1) % 3];
}

dr_matrix dr_matrix_inverse(dr_matrix matrix) {
    dr_matrix inverse;
    double determinant = 0;
    for (int column = 0; column < 3; column++) determinant += matrix.rows[0][column] * cofactor(&matrix, 0, column);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            inverse.rows[column][row] = cofactor(&matrix, row, column) / determinant;
    return inverse;
}

dr_point dr_matrix_move(const dr_matrix *matrix, dr_point point) {
    double moved[3];
    for (int i = 0; i < 3; i++)
        moved[i] = matrix->rows[i][0] * point.x + matrix->rows[i][1] * point.y + matrix->rows[i][2];
    if (moved[2] <= 0) return (dr_point){.x = NAN, .y = NAN};
    return (dr_point){.x = moved[0] / moved[2], .y = moved[1] / moved[2]};
}

bool dr_matrix_keeps_axes(const dr_matrix *matrix) {
    return matrix->rows[0][1] == 0 && matrix->rows[1][0] == 0 && matrix->rows[2][0] == 0 && matrix->rows[2][1] == 0;
}
